// Custom Scan (Winnow Fetch) adds columns of a table to rows that have only its TIDs. Plain C.
#pragma once

#include "executor/plan_fields.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

inline constexpr const char* kFetchScanName = "Winnow Fetch";

// The scan tuple has the input's columns, and then the table's.
struct FetchPlan {
  void fields(auto& visit) { visit(tid_position, attributes); }

  int tid_position;  // in the input, from 0
  List* attributes;  // integers
};

extern const CustomScanMethods kFetchScanMethods;

}  // namespace winnow
