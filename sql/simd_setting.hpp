// The winnow.simd setting, which names the instruction set of the vector kernels.
#pragma once

namespace winnow {

void register_simd_setting();

}  // namespace winnow
