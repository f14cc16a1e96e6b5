// Copies a path of a table, with search scans that test key sets in place of its own. Plain C.
#pragma once

#include "am/pg/node_rewrite.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

class KeyedScans {
 public:
  // `conditions` are those of KeyJoins.
  KeyedScans(PlannerInfo* root, List* conditions) : root_(root), conditions_(conditions) {}

  // The path is of the searched table, has no parameters, and keeps the order `pathkeys`. Null
  // unless the table, or each of its partitions, has such a scan.
  Path* in_place_of(Path* path, List* pathkeys);

 private:
  List* scans_of(RelOptInfo* table);
  Path* with_parts_replaced(Path* copy, List** parts, List* pathkeys);

  PlannerInfo* root_;
  List* conditions_;
  List* tables_ = NIL;
  List* scans_ = NIL;  // a list of paths for each of them
};

}  // namespace winnow
