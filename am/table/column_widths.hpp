// Tells the planner how wide a columnar table's long values are.
//
// ANALYZE measures the pointers that stand for them in its sample, but a scan returns them whole.
#pragma once

namespace winnow {

void register_column_widths();

}  // namespace winnow
