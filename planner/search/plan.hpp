// Turns the search path that the planner chose into a CustomScan node.
#pragma once

#include "planner/filter/pushdown.hpp"
#include "planner/search/path_order.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

// What was decided in making a path, kept in its custom_private so as not to decide it again.
struct PathChoice {
  void fields(auto& visit) {
    visit(index, pushdown.filter, pushdown.values, pushdown.remaining, pushdown.recheck,
          scores.placeholders, scores.field_ids, order.keys, order.expressions, order.formula,
          order.decides_rows, qual_formula, matches_per_row, stop, group_fields, rows_per_group);
  }

  Oid index;
  Pushdown pushdown;
  SuppliedScores scores;
  PathOrder order;
  FormulaPlan qual_formula;
  int matches_per_row;  // of those that pass that formula; rounded up
  SearchPlan::Stop stop = SearchPlan::Stop::Never;

  // As in SearchPlan.
  std::span<const FieldId> group_fields;
  List* rows_per_group;
};

extern const CustomPathMethods kSearchPathMethods;

}  // namespace winnow
