#include "sql/simd_setting.hpp"

#include "am/pg/boundary.hpp"
#include "columnar/simd/instruction_set.hpp"

extern "C" {
#include "utils/guc.h"
#include "utils/memutils.h"
}

namespace winnow {
namespace {

int setting = 0;

// "auto", then the sets that this processor supports; a value is its position.
config_enum_entry* options = nullptr;

void assign_setting(int value, void* /*extra*/) { use_instruction_set(options[value].name); }

}  // namespace

void register_simd_setting() {
  options = static_cast<config_enum_entry*>(MemoryContextAllocZero(
      TopMemoryContext, (instruction_sets().size() + 2) * sizeof(config_enum_entry)));
  options[0] = {"auto", 0, false};
  int count = 1;
  for (const InstructionSet& set : instruction_sets()) {
    if (!set.supported) continue;
    options[count] = {set.name, count, false};
    ++count;
  }
  DefineCustomEnumVariable("winnow.simd", "Selects the instruction set of the vector kernels.",
                           "Every set gives the same results. \"auto\" is the fastest.", &setting,
                           0, options, PGC_USERSET, 0, nullptr, assign_setting, nullptr);
}

}  // namespace winnow
