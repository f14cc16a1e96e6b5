#include "planner/group/scan_limit.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/cost/scan_cost.hpp"
#include "planner/group/late_pathkeys.hpp"
#include "planner/search/plan.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
}

namespace winnow {
namespace {

// Rows that agree in a key's inputs agree in the key, so groups by those are only smaller.
bool add_fields(const UsableIndex& index, Node* key, std::vector<FieldId>& fields) {
  const IndexColumn* column = index.value_column(key);
  if (column != nullptr && column->codec.traits().has_column) {
    if (std::ranges::count(fields, column->field) == 0) fields.push_back(column->field);
    return true;
  }
  if (IsA(key, Var) || IsA(key, PlaceHolderVar)) return false;
  return std::ranges::all_of(items_of(pg_call([&] { return inputs_of(key); })),
                             [&](Node* input) { return add_fields(index, input, fields); });
}

// A guess of very few matches is often wrong, and must not hide that most of many would be dropped.
double share_kept(PlannerInfo* root, const Grouping& grouping, double matches) {
  constexpr double kFewMatches = 1000;
  const double rows = std::max(matches, kFewMatches);
  const double kept =
      estimate_groups(root, grouping, rows) * estimate_rows_per_group(root, grouping);
  return std::min(kept / rows, 1.0);
}

void set_costs(PlannerInfo* root, const UsableIndex& index, const PathChoice& choice,
               const Grouping& grouping, Path* path) {
  const MatchEstimate estimate = estimate_matches(
      root, index, push_down_clauses(root, index, index.info->rel->baserestrictinfo));
  const double share = pg_call([&] { return share_kept(root, grouping, estimate.matches); });
  path->rows = clamp_row_est(path->rows * share);

  const Cost pass =
      estimate.startup + estimate.run + scoring_cost(estimate.matches) +
      column_read_cost(estimate.matches) * static_cast<double>(choice.group_fields.size());
  // The second is less where the rows come from the index alone.
  const Cost total = pass + std::min(table_fetch_cost(root, index, path->rows, false) +
                                         path->rows * (cpu_tuple_cost + cpu_operator_cost),
                                     share * (path->total_cost - path->startup_cost));
  path->total_cost = std::min(path->total_cost, total);
  path->startup_cost = std::min(path->startup_cost, pass);
}

bool limit_path(PlannerInfo* root, const UsableIndex& index, const Grouping& grouping,
                CustomPath* path) {
  auto choice = pg_call([&] { return from_list<PathChoice>(path->custom_private); });
  if (choice.index != index.info->indexoid || choice.pushdown.remaining != NIL) return false;
  const SortKey& first = choice.order.keys.front();
  if (first.kind == SortKey::Kind::Field &&
      !(*index.columns)[first.field].codec.traits().has_integers()) {
    return false;
  }

  Node* keys = pg_call([&] {
    return for_partition(root, index.info->rel->relid,
                         as_node(get_sortgrouplist_exprs(grouping.keys, root->processed_tlist)));
  });
  std::vector<FieldId> fields;
  for (Node* key : items_of(castNode(List, keys))) {
    if (!add_fields(index, key, fields)) return false;
  }
  if (fields.empty()) return false;
  choice.group_fields = fields;
  set_costs(root, index, choice, grouping, &path->path);
  pg_call([&] {
    choice.rows_per_group = list_make1(grouping.rows_per_group);
    path->custom_private = to_list(choice);
  });
  return true;
}

}  // namespace

void limit_rows_per_group(PlannerInfo* root, RelOptInfo* table, const Grouping& grouping) {
  for (const UsableIndex& index : usable_indexes(table)) {
    for (Path* path : items_of<Path>(table->pathlist)) {
      if (!IsA(path, CustomPath) || castNode(CustomPath, path)->methods != &kSearchPathMethods ||
          !starts_in_order(path, grouping.order) ||
          !limit_path(root, index, grouping, castNode(CustomPath, path))) {
        continue;
      }
      pg_call([&] {
        table->pathlist = list_delete_ptr(table->pathlist, path);
        add_path(table, path);
      });
      break;
    }
  }
}

}  // namespace winnow
