// Custom Scan (Winnow Finish): turns the rows of a grouping that had stand-ins into the query's.
//
// The scan tuple has the query's own keys and aggregates, and the child's row has a stand-in for
// each. Most are just copied. A winnow.value_counts is made into the aggregate's result.
#pragma once

#include "executor/plan_fields.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

inline constexpr const char* kFinishScanName = "Winnow Finish";

struct FinishPlan {
  void fields(auto& visit) {
    visit(counted_columns);
    visit.expressions(fractions);
  }

  List* counted_columns;  // from 0, as integers
  List* fractions;        // for each of those, its aggregate's direct arguments
};

extern const CustomScanMethods kFinishScanMethods;

}  // namespace winnow
