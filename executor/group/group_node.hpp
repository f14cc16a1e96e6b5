// Custom Scan (Winnow Groups) reads rows best first, and tells each its place in its group. Groups
// thus appear in the order of their best rows, and a LIMIT can stop the search early. Plain C.
#pragma once

#include "executor/plan_fields.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

inline constexpr const char* kGroupScanName = "Winnow Groups";

// The scan tuple has the input's columns, and then one for each of `functions`.
struct GroupPlan {
  // Columns of the input, and how to tell that two rows agree in them.
  struct Columns {
    void fields(auto& visit) { visit(numbers, equalities, collations); }
    int size() const { return static_cast<int>(numbers.size()); }

    std::span<AttrNumber> numbers;
    std::span<Oid> equalities;
    std::span<Oid> collations;
  };

  void fields(auto& visit) { visit(keys, order, functions); }

  Columns keys;
  Columns order;  // where ties matter

  // Each is row_number, rank or dense_rank, and the node's qual holds for a group's rows up to some
  // place. Without any, the node returns the first row of each group.
  std::span<Oid> functions;
};

extern const CustomScanMethods kGroupScanMethods;

}  // namespace winnow
