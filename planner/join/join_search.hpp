// Follows the planner's join search, and adds the paths in which key sets filter a search scan.
#pragma once

namespace winnow {

void register_join_hooks();

}  // namespace winnow
