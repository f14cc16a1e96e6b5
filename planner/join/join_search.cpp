#include "planner/join/join_search.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/hooks.hpp"
#include "planner/join/keyed_scans.hpp"
#include "planner/join/optional_keys.hpp"
#include "planner/search/joined_words.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "optimizer/geqo.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
}

namespace winnow {
namespace {

// However wrong the estimate, reading this many rows takes about as long as a search.
constexpr double kFewRows = 10000;

join_search_hook_type previous_search_hook = nullptr;
set_join_pathlist_hook_type previous_join_hook = nullptr;

struct JoinSearch {
  JoinNotes* notes;
  MemoryContext memory;  // the genetic search throws away the relations that it makes elsewhere
  List* replaced = NIL;  // ReplacedJoins
};

JoinSearch* current_search = nullptr;

// Under a LIMIT such a join is better kept, with an optional set: that is as fast where the set is
// small, and does not depend on knowing that it is.
bool is_better_kept(PlannerInfo* root, const KeyJoin& join) {
  double rows = 0;
  bool can_probe = false;
  const Relids key_tables = pull_varnos(root, as_node(join.other_key));
  for (int relid = -1; (relid = bms_next_member(join.other->relids, relid)) >= 0;) {
    const RelOptInfo* table = root->simple_rel_array[relid];
    if (table == nullptr) continue;
    rows += table->tuples;
    for (const Path* path : items_of<Path>(table->pathlist)) {
      can_probe |= bms_is_member(relid, key_tables) &&
                   bms_equal(PATH_REQ_OUTER(path), join.searched->relids);
    }
  }
  return join.may_stay && can_probe && rows > kFewRows;
}

void replace_joins(PlannerInfo* root, RelOptInfo* joined, RelOptInfo* searched, const List* joins) {
  List* conditions = NIL;
  bool may_be_ordered = true;
  for (const KeyJoin* join : items_of<KeyJoin>(joins)) {
    conditions = lappend(conditions, join->condition);
    may_be_ordered = may_be_ordered && !(expects_few_rows(root) && is_better_kept(root, *join));
  }
  current_search->replaced =
      append_copy(current_search->replaced, ReplacedJoins{joined, searched, conditions});

  KeyedScans scans(root, conditions);
  const auto offer = [&](Path* path, List* pathkeys) {
    // The planner merges projections, and only a join keeps that of drop_merge_keys() apart.
    Path* scan = IsA(path, ProjectionPath) ? nullptr : scans.in_place_of(path, pathkeys);
    if (scan == nullptr || (scan->pathkeys != NIL && !may_be_ordered)) return;
    Path* join = &create_projection_path(root, joined, scan, joined->reltarget)->path;
    join->rows = joined->rows;
    add_path(joined, join);
  };
  if (may_be_ordered || root->query_pathkeys != NIL) offer(searched->cheapest_total_path, NIL);
  for (Path* path : items_of<Path>(may_be_ordered ? searched->pathlist : NIL)) {
    int common = 0;
    pathkeys_count_contained_in(root->query_pathkeys, path->pathkeys, &common);
    if (common > 0 && path->param_info == nullptr) {
      offer(path, list_truncate(list_copy(path->pathkeys), common));
    }
  }
}

bool is_replaced(const RelOptInfo* joined, const RelOptInfo* searched) {
  return std::ranges::any_of(items_of<ReplacedJoins>(current_search->replaced),
                             [&](const ReplacedJoins* done) {
                               return done->joined == joined && done->searched == searched;
                             });
}

void add_join_paths(PlannerInfo* root, RelOptInfo* joined, RelOptInfo* outer, RelOptInfo* inner,
                    JoinType type, JoinPathExtraData* extra) {
  if (previous_join_hook != nullptr) previous_join_hook(root, joined, outer, inner, type, extra);
  discount_joined_scores(root, joined);
  if (current_search == nullptr || current_search->notes->root != root ||
      current_search->memory != CurrentMemoryContext || joined->reloptkind != RELOPT_JOINREL) {
    return;
  }
  current_search->notes->note(joined, outer, inner, type, *extra);
  for (const KeyJoin* last : items_of<KeyJoin>(current_search->notes->joins)) {
    RelOptInfo* searched = last->searched;
    if (!last->is_exact || last->other != inner ||
        !bms_is_subset(searched->relids, outer->relids) || is_replaced(joined, searched) ||
        list_difference(joined->reltarget->exprs, searched->reltarget->exprs) != NIL) {
      continue;
    }
    if (const List* joins = exact_key_joins(root, searched, joined->relids)) {
      replace_joins(root, joined, searched, joins);
    }
  }
}

RelOptInfo* search_as_usual(PlannerInfo* root, int levels, List* rels) {
  if (previous_search_hook != nullptr) return previous_search_hook(root, levels, rels);
  if (enable_geqo && levels >= geqo_threshold) return geqo(root, levels, rels);
  return standard_join_search(root, levels, rels);
}

RelOptInfo* search_joins(PlannerInfo* root, int levels, List* rels) {
  JoinNotes* notes = pushdown_enabled() ? JoinNotes::start(root) : nullptr;
  if (notes == nullptr) return search_as_usual(root, levels, rels);

  auto* search = new (palloc(sizeof(JoinSearch))) JoinSearch{notes, CurrentMemoryContext};
  JoinSearch* const enclosing = std::exchange(current_search, search);
  RelOptInfo* volatile top = nullptr;
  PG_TRY();
  top = search_as_usual(root, levels, rels);
  PG_FINALLY();
  current_search = enclosing;
  PG_END_TRY();

  if (bms_is_subset(root->all_baserels, top->relids) && !IS_DUMMY_REL(top)) {
    if (root->hasPseudoConstantQuals) notes->note_last_joins(top);
    for (RelOptInfo* table : items_of<RelOptInfo>(notes->tables)) {
      add_optional_keys(root, top, table, search->replaced);
    }
  }
  return top;
}

}  // namespace

void register_join_hooks() {
  previous_search_hook = std::exchange(join_search_hook, search_joins);
  previous_join_hook = std::exchange(set_join_pathlist_hook, add_join_paths);
}

}  // namespace winnow
