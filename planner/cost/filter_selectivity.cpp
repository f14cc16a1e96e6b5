#include "planner/cost/filter_selectivity.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/values/filter_algebra.hpp"
#include "executor/filter/filter_state.hpp"
#include "executor/filter/filter_template.hpp"
#include "planner/cost/index_share.hpp"
#include "planner/cost/statistics_access.hpp"
#include "planner/filter/pushdown.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

// Segments follow the table's order, so a few would misjudge a range of times.
constexpr size_t kSampledSegments = 16;

// A smaller error seldom changes the plan, and is not worth planning twice.
constexpr double kToleratedError = 2;

constexpr int kSeveralFields = -1;

// The conditions on one column are estimated together, since two bounds are not independent.
struct ConditionGroup {
  int field;
  std::vector<RestrictInfo*> clauses;
  std::vector<Filter> filters;
};

bool index_knows_better(const UsableIndex& index, Oid table, FieldId field) {
  if ((*index.columns)[field].codec.traits().is_set()) return true;
  const int column = index.info->indexkeys[field];
  return pg_call([&] {
    return !SearchSysCacheExists3(STATRELATTINH,
                                  ObjectIdGetDatum(column != 0 ? table : index.info->indexoid),
                                  Int16GetDatum(column != 0 ? column : field + 1), false);
  });
}

// Plain C. False unless each value is known by now.
bool fold_values(PlannerInfo* root, List* values) {
  ListCell* cell;
  foreach (cell, values) {
    lfirst(cell) = estimate_expression_value(root, as_node(lfirst(cell)));
    if (!IsA(lfirst(cell), Const)) return false;
  }
  return true;
}

void add_to_group(PlannerInfo* root, const UsableIndex& index, Oid table, RestrictInfo* clause,
                  std::vector<ConditionGroup>& groups) {
  const Pushdown pushdown =
      push_down_clauses(root, index, pg_call([&] { return lappend(NIL, clause); }));
  if (pushdown.pushed == NIL || pushdown.has_guarded_values) return;
  std::optional<int> field;
  bool is_better = false;
  for_each_leaf(pushdown.filter, [&](const TemplateLeaf& leaf) {
    if (leaf.kind == TemplateLeaf::Kind::Value) return;
    field =
        field.value_or(leaf.field_ids[0]) == leaf.field_ids[0] ? leaf.field_ids[0] : kSeveralFields;
    is_better = is_better || leaf.conversion_count > 0 ||
                (!leaf.is_search() && index_knows_better(index, table, leaf.field_ids[0]));
  });
  if (!field || !is_better) return;
  const bool can_ask = pg_call([&] {
    return may_read_statistics(root, index.info->rel, as_node(clause->clause)) &&
           fold_values(root, pushdown.values);
  });
  if (!can_ask) return;

  auto group = std::find_if(groups.begin(), groups.end(), [&](const ConditionGroup& other) {
    return other.field == *field && *field != kSeveralFields;
  });
  if (group == groups.end()) group = groups.insert(group, {.field = *field});
  group->clauses.push_back(clause);
  group->filters.push_back(constant_filter(*index.columns, pushdown.filter, pushdown.values));
}

// The planner keeps a condition's selectivity in its RestrictInfo, and asks for it only once.
bool correct_group(PlannerInfo* root, const UsableIndex& index, ConditionGroup& group) {
  const std::optional<Selectivity> share =
      share_of_docs(index, all_of(std::move(group.filters)), kSampledSegments);
  if (!share) return false;
  const Selectivity assumed = pg_call([&] {
    List* clauses = NIL;
    for (RestrictInfo* clause : group.clauses) clauses = lappend(clauses, clause);
    return clauselist_selectivity(root, clauses, 0, JOIN_INNER, nullptr);
  });
  const double tuples = index.info->rel->tuples;
  const double error = clamp_row_est(assumed * tuples) / clamp_row_est(*share * tuples);
  if (error < kToleratedError && error > 1 / kToleratedError) return false;
  for (RestrictInfo* clause : group.clauses) clause->norm_selec = 1;
  group.clauses.front()->norm_selec = *share;
  return true;
}

// A search has an estimator of its own, which asks the index.
bool may_be_filter(const RestrictInfo* clause) {
  return !clause->pseudoconstant &&
         !(IsA(clause->clause, OpExpr) &&
           castNode(OpExpr, clause->clause)->opno >= FirstNormalObjectId);
}

bool has_filter(const RelOptInfo* rel) {
  ListCell* cell;
  foreach (cell, rel->baserestrictinfo) {
    if (may_be_filter(lfirst_node(RestrictInfo, cell))) return true;
  }
  return false;
}

}  // namespace

bool correct_row_estimate(PlannerInfo* root, RelOptInfo* rel, const RangeTblEntry* entry) {
  if (!has_filter(rel)) return false;
  bool is_corrected = false;
  for (const UsableIndex& index : usable_indexes(rel)) {
    std::vector<ConditionGroup> groups;
    ListCell* cell;
    foreach (cell, rel->baserestrictinfo) {
      RestrictInfo* clause = lfirst_node(RestrictInfo, cell);
      if (may_be_filter(clause)) add_to_group(root, index, entry->relid, clause, groups);
    }
    for (ConditionGroup& group : groups) is_corrected |= correct_group(root, index, group);
  }
  return is_corrected;
}

}  // namespace winnow
