// Chooses which build of the vector kernels runs.
//
// A kernel source is compiled once for each entry of `instruction_sets` in columnar/meson.build,
// and defines a table of function pointers in that entry's namespace. Its callers declare the
// tables with WINNOW_KERNEL_TABLE and go through the one that is active.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// Calls X(name, is_supported, ...) for each instruction set of this build, slowest first.
#if defined(__x86_64__)
#define WINNOW_INSTRUCTION_SETS(X, ...)                                                      \
  X(scalar, true, __VA_ARGS__)                                                               \
  X(sse4, __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt"), __VA_ARGS__) \
  X(avx2,                                                                                    \
    __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&                       \
        __builtin_cpu_supports("bmi2"),                                                      \
    __VA_ARGS__)
#elif defined(__aarch64__)
#define WINNOW_INSTRUCTION_SETS(X, ...) X(scalar, true, __VA_ARGS__) X(neon, true, __VA_ARGS__)
#else
#define WINNOW_INSTRUCTION_SETS(X, ...) X(scalar, true, __VA_ARGS__)
#endif
#define WINNOW_DECLARE_KERNELS(set, is_supported, Table, name) \
  namespace set {                                              \
  extern const Table name;                                     \
  }
#define WINNOW_POINT_TO_KERNELS(set, is_supported, name) &set::name,

// In namespace winnow: declares `const Table name` for each set, and `const Table& active()`.
#define WINNOW_KERNEL_TABLE(Table, name, active)                 \
  WINNOW_INSTRUCTION_SETS(WINNOW_DECLARE_KERNELS, Table, name)   \
  inline const Table& active() {                                 \
    static constexpr const Table* kTables[] = {                  \
        WINNOW_INSTRUCTION_SETS(WINNOW_POINT_TO_KERNELS, name)}; \
    return *kTables[active_instruction_set()];                   \
  }

namespace winnow {

struct InstructionSet {
  const char* name;
  bool supported;  // by this processor
};

// Those of this build, slowest first.
std::span<const InstructionSet> instruction_sets();

namespace detail {
extern size_t active_instruction_set;
}

// A position in instruction_sets(). At load it is the fastest that the processor supports.
inline size_t active_instruction_set() { return detail::active_instruction_set; }

// Takes "auto" or a set's name. Returns false, and changes nothing, unless the set is supported.
bool use_instruction_set(std::string_view name) noexcept;

}  // namespace winnow
