// Where the planner is offered the custom scans.
#pragma once

namespace winnow {

// winnow.enable_pushdown
bool pushdown_enabled();

void register_planner_hooks();

}  // namespace winnow
