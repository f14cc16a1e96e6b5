// The conditions of a scan that a group's zone maps can refute. These are PostgreSQL C, and may
// raise.
#pragma once

#include "am/table/packed_row.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

// A column that is stored as ordered integers, on the left, and an operator of its B-tree family.
struct ZoneComparison {
  const Var* column;
  Expr* other;
  int strategy;
  Oid compare;
};

bool match_zone_comparison(Expr* clause, ZoneComparison* match);

// Null unless the node is a user column of its own query level.
const Var* column_of(const void* node);

// Each condition is such a comparison, or IS [NOT] NULL of a column.
class ZoneFilter {
 public:
  ZoneFilter(List* conditions, PlanState* scan);

  // Computes what the columns are compared with. It is needed again when parameters change.
  void evaluate(ExprContext* context);

  // False only if no row of the row's group satisfies all the conditions.
  bool admits_group_of(const PackedRow& row) const;

 private:
  struct Test;

  Test* tests_;
  int count_;
};

}  // namespace winnow
