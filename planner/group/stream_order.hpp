// Tells whether rows that come best first leave a grouping in the order that its reader wants.
// Plain C.
#pragma once

#include "planner/group/grouping.hpp"
#include "planner/group/reader.hpp"

namespace winnow {

// Path keys. All are NIL if the reader wants another order.
struct StreamOrder {
  // The order of the result, for an input that has at least the required one.
  List* output_for(List* pathkeys) const;

  List* required = NIL;  // of the input
  List* input = NIL;     // the same, and then whatever else the reader sorts by
  List* output = NIL;    // for that input, or NIL if it is just the same
};

StreamOrder stream_order(PlannerInfo* root, const Grouping& grouping, const Reader& reader);

}  // namespace winnow
