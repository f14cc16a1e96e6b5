// Runs a test on each instruction set that the processor supports.
#pragma once

#include <gtest/gtest.h>

#include "columnar/simd/instruction_set.hpp"

namespace winnow {

template <class Test>
void on_each_instruction_set(Test test) {
  for (const InstructionSet& set : instruction_sets()) {
    if (!use_instruction_set(set.name)) continue;
    SCOPED_TRACE(set.name);
    test();
  }
  use_instruction_set("auto");
}

}  // namespace winnow
