#include "planner/group/row_groups.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "planner/aggregate/query_shape.hpp"
#include "planner/group/group_path.hpp"
#include "planner/group/late_pathkeys.hpp"
#include "planner/primary_key.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
}

namespace winnow {
namespace {

// A plan that stops at the LIMIT does not depend on a guess at the matches. That is worth this
// factor on the cost of reading them all.
constexpr double kWorthOfStoppingEarly = 2;

List* keys_of(const ::Query* query) {
  if (query->groupingSets != NIL || query->hasWindowFuncs || query->hasDistinctOn) return NIL;
  if (query->distinctClause == NIL) return query->groupClause;
  const bool has_groups = query->hasAggs || query->groupClause != NIL;
  return has_groups ? NIL : query->distinctClause;
}

// The table whose row alone decides the value, or 0. A placeholder may read others laterally.
int deciding_table(PlannerInfo* root, Node* value) {
  int table = 0;
  if (!bms_get_singleton_member(pull_varnos(root, value), &table)) return 0;
  const bool reads_more = any_node(value, [table](Node* node) {
    return IsA(node, Var) ? castNode(Var, node)->varno != table
                          : IsA(node, Aggref) || IsA(node, GroupingFunc);
  });
  return reads_more ? 0 : table;
}

}  // namespace

List* order_of_row_groups(PlannerInfo* root, const Reader& reader) {
  const ::Query* query = root->parse;
  const List* keys = get_sortgrouplist_exprs(keys_of(query), root->processed_tlist);
  if (keys == NIL || (query->groupClause != NIL && root->group_pathkeys == NIL)) return NIL;

  List* order = NIL;
  for (int i = 0; i < list_length(reader.columns); ++i) {
    Expr* value = list_nth_node(TargetEntry, reader.columns, i)->expr;
    const int table = deciding_table(root, as_node(value));
    const RangeTblEntry* entry = root->simple_rte_array[table];
    if (table == 0 || !include_primary_key(keys, entry, table)) break;
    // Groups of another table, such as brands, are a facet, which the aggregate scan counts.
    if (order == NIL && !has_winnow_index(entry->relid)) break;
    // It might raise an error for a group that HAVING drops.
    if (root->hasHavingQual && !IsA(value, Var) && !IsA(value, PlaceHolderVar)) break;
    order = append_pathkey(root, order, value, *list_nth_node(SortGroupClause, reader.clauses, i));
  }
  return order;
}

void add_row_group_paths(PlannerInfo* root, List* order, UpperRelationKind stage,
                         const RelOptInfo* input, RelOptInfo* output) {
  const bool aggregates = root->parse->groupClause != NIL;
  if (stage != (aggregates ? UPPERREL_GROUP_AGG : UPPERREL_DISTINCT) || IS_OTHER_REL(input)) return;
  List* needed = list_concat_unique_ptr(list_copy(order), root->group_pathkeys);

  List* paths = NIL;
  for (Path* rows : items_of<Path>(input->pathlist)) {
    if (!starts_in_order(rows, order)) continue;
    const Grouping grouping{.keys = keys_in(rows->pathtarget, keys_of(root->parse))};
    if (grouping.keys == NIL) return;
    rows = in_order(root, output, rows, needed);
    Path* path = aggregates ? aggregate_adjacent_rows(root, output, grouping.keys, rows,
                                                      estimate_groups(root, grouping, rows->rows))
                            : make_group_path(root, output, grouping, rows, rows->pathtarget);
    if (path == nullptr) return;
    path->pathkeys = order;
    paths = lappend(paths, path);
  }
  for (const Path* path : items_of<Path>(paths)) {
    if (std::ranges::all_of(items_of<Path>(output->pathlist), [path](const Path* other) {
          return path->total_cost < kWorthOfStoppingEarly * other->total_cost;
        })) {
      output->pathlist = NIL;
    }
  }
  for (Path* path : items_of<Path>(paths)) add_path(output, path);
}

}  // namespace winnow
