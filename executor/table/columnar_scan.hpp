// The columnar scan: a sequential scan that decodes only the columns that are used, and passes over
// the groups that a zone map rules out.
#pragma once

#include "am/table/packed_row.hpp"
#include "executor/plan_fields.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

struct ColumnarPlan {
  void fields(auto& visit) {
    visit(filter_columns, other_columns);
    visit.expressions(zone_conditions);
  }

  ColumnList filter_columns;  // those that the quals read
  ColumnList other_columns;   // the rest of those that are used
  List* zone_conditions;      // which are among the quals too
};

extern const CustomScanMethods kColumnarScan;

}  // namespace winnow
