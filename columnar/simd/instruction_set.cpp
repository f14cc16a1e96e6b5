#include "columnar/simd/instruction_set.hpp"

#include <array>

namespace winnow {
namespace {

#define WINNOW_DESCRIBE(set, is_supported, ...) InstructionSet{#set, (is_supported)},

auto detect_instruction_sets() noexcept {
#if defined(__x86_64__)
  __builtin_cpu_init();  // this runs among the static constructors
#endif
  return std::array{WINNOW_INSTRUCTION_SETS(WINNOW_DESCRIBE, )};
}

const auto kInstructionSets = detect_instruction_sets();

size_t fastest_supported() noexcept {
  size_t index = kInstructionSets.size() - 1;
  while (!kInstructionSets[index].supported) --index;
  return index;
}

}  // namespace

size_t detail::active_instruction_set = fastest_supported();

std::span<const InstructionSet> instruction_sets() { return kInstructionSets; }

bool use_instruction_set(std::string_view name) noexcept {
  if (name == "auto") {
    detail::active_instruction_set = fastest_supported();
    return true;
  }
  for (size_t index = 0; index < kInstructionSets.size(); ++index) {
    if (kInstructionSets[index].supported && name == kInstructionSets[index].name) {
      detail::active_instruction_set = index;
      return true;
    }
  }
  return false;
}

}  // namespace winnow
