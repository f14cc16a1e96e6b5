// The conditions of a scan that a group's zone maps can refute. These are PostgreSQL C, and may
// raise.
#pragma once

#include "am/table/packed_row.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

// Whether the clause is IS [NOT] NULL of a column, or compares a column that is stored as ordered
// integers with something that stays the same during a scan.
bool is_zone_condition(Expr* clause, Index table);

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
