// The subplans whose rows become key sets: `column IN (subquery)` where PostgreSQL has not made a
// join of it, as in a policy and under OR or NOT, and the other side of a join. Plain C.
#pragma once

#include <optional>

#include "planner/filter/leaf_matcher.hpp"

extern "C" {
#include "nodes/plannodes.h"
}

namespace winnow {

// For a SubPlan or an AlternativeSubPlan. It may change `wanted`, to which the leaf then answers.
std::optional<MatchedLeaf> match_key_test(PlannerInfo* root, const UsableIndex& index, Node* test,
                                          Wanted* wanted);

// Some tables of a query level, as a source of keys. It gets its plan only if a scan that uses it
// is chosen, and then one for all such scans.
struct KeySource {
  PlannerInfo* root;
  Path* path;
  Expr* key;
  int plan_id;
};

// `column op ANY (source)`. Only an index can evaluate this, so it must never become a qual.
Expr* make_key_test(KeySource* source, Expr* column, Oid op, Oid collation, Cost cost,
                    const KeyReading& reading);

// Makes the plans of a scan's KeySources. Call it after store_plan().
void plan_key_sets(PlannerInfo* root, CustomScan* scan);

// Whether evaluating the expressions or the query twice must give the same.
bool is_repeatable(PlannerInfo* root, Node* tree);

}  // namespace winnow
