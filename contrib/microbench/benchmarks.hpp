// The families of microbenchmarks. Each name is FAMILY/ROW/COLUMN of the table that sums them up.
#pragma once

namespace winnow {

void register_kernels();
void register_key_searches();

}  // namespace winnow
