// Custom Scan (Winnow Row Set): winnow.row_set of a table whose conditions its index answers. It
// only makes the filters. The index is read when a score asks for word counts.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

// Each list has an element for each table or partition.
struct RowSetPlan {
  void fields(auto& field) {
    field(indexes, filters);
    field.expressions(values);
  }

  List* indexes;  // OIDs
  List* filters;  // these two are as in Pushdown
  List* values;
};

extern const CustomScanMethods kRowSetScanMethods;

}  // namespace winnow
