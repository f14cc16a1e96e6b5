// The planner hook for the shapes that no choice of paths can mend. It misses the statement that
// loads the library, which is then only slower.
#pragma once

namespace winnow {

// The hook must see a statement after it is bound, so call this before register_binding().
void register_rewrites();

}  // namespace winnow
