#include "planner/search/lookups.hpp"

#include <algorithm>

#include "am/pg/lists.hpp"

extern "C" {
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
}

namespace winnow {
namespace {

List* members_of(const Path* path) {
  if (IsA(path, BitmapHeapPath)) {
    return list_make1(reinterpret_cast<const BitmapHeapPath*>(path)->bitmapqual);
  }
  if (IsA(path, BitmapAndPath)) return reinterpret_cast<const BitmapAndPath*>(path)->bitmapquals;
  if (IsA(path, BitmapOrPath)) return reinterpret_cast<const BitmapOrPath*>(path)->bitmapquals;
  return NIL;
}

const IndexPath* as_index_path(const Path* path) {
  return IsA(path, IndexPath) ? reinterpret_cast<const IndexPath*>(path) : nullptr;
}

bool any_index(const Path* path, auto test) {
  check_stack_depth();
  if (const IndexPath* scan = as_index_path(path)) return test(scan->indexinfo);
  return std::ranges::any_of(items_of<Path>(members_of(path)),
                             [&](const Path* member) { return any_index(member, test); });
}

// The bare conditions that hold for the rows of an exact page.
List* conditions_of(const Path* bitmap) {
  check_stack_depth();
  List* conditions = NIL;
  if (const IndexPath* scan = as_index_path(bitmap)) {
    for (const IndexClause* clause : items_of<IndexClause>(scan->indexclauses)) {
      if (!clause->lossy) conditions = lappend(conditions, clause->rinfo->clause);
    }
    return conditions;
  }
  const bool is_or = IsA(bitmap, BitmapOrPath);
  for (const Path* member : items_of<Path>(members_of(bitmap))) {
    conditions = is_or ? lappend(conditions, make_ands_explicit(conditions_of(member)))
                       : list_concat(conditions, conditions_of(member));
  }
  return is_or ? list_make1(make_orclause(conditions)) : conditions;
}

}  // namespace

Path* bitmap_of_other_indexes(PlannerInfo* root, Path* path, const IndexOptInfo* index) {
  if (const IndexPath* scan = as_index_path(path)) {
    const bool narrows = scan->indexclauses != NIL || scan->indexinfo->indpred != NIL;
    const bool is_usable = scan->indexinfo != index && scan->indexinfo->amhasgetbitmap;
    return narrows && is_usable && scan->indexorderbys == NIL ? path : nullptr;
  }
  if (IsA(path, BitmapOrPath)) {
    return any_index(path, [&](const IndexOptInfo* other) { return other != index; }) ? path
                                                                                      : nullptr;
  }
  List* others = NIL;
  for (Path* member : items_of<Path>(members_of(path))) {
    if (Path* other = bitmap_of_other_indexes(root, member, index)) others = lappend(others, other);
  }
  if (list_length(others) > 1) return &create_bitmap_and_path(root, path->parent, others)->path;
  return others != NIL ? static_cast<Path*>(linitial(others)) : nullptr;
}

bool reads_one_row(const PlannerInfo* root, const Path* path) {
  const IndexPath* scan = as_index_path(path);
  if (scan == nullptr || path->param_info != nullptr || root->query_level > 1) return false;
  Bitmapset* fixed = nullptr;
  for (const IndexClause* clause : items_of<IndexClause>(scan->indexclauses)) {
    if (clause->rinfo->mergeopfamilies != NIL) fixed = bms_add_member(fixed, clause->indexcol);
  }
  return scan->indexinfo->unique && bms_num_members(fixed) == scan->indexinfo->nkeycolumns;
}

bool uses_method(const Path* path, Oid method) {
  return any_index(path, [&](const IndexOptInfo* index) { return index->relam == method; });
}

Pushdown push_down_beside(PlannerInfo* root, const UsableIndex& index, const List* clauses,
                          const Path* bitmap) {
  const List* enforced = pg_call([&] { return conditions_of(bitmap); });
  const IndexPath* scan = as_index_path(bitmap);
  List* to_push = NIL;
  List* quals = NIL;
  List* rechecks = NIL;
  for (RestrictInfo* clause : items_of<RestrictInfo>(clauses)) {
    const bool is_enforced = pg_call([&] {
      return list_member(enforced, clause->clause) ||
             (scan != nullptr && is_redundant_with_indexclauses(clause, scan->indexclauses));
    });
    if (is_enforced) {
      rechecks = pg_call([&] { return lappend(rechecks, clause->clause); });
      continue;
    }
    const bool suits_filter =
        list_member_ptr(index.info->rel->baserestrictinfo, clause) ||
        push_down_clauses(root, index, pg_call([&] { return list_make1(clause); })).search_count >
            0;
    List*& list = suits_filter ? to_push : quals;
    list = pg_call([&] { return lappend(list, clause); });
  }

  Pushdown pushdown = push_down_clauses(root, index, to_push);
  pg_call([&] {
    pushdown.remaining = list_concat(quals, pushdown.remaining);
    pushdown.recheck = list_concat(rechecks, pushdown.recheck);
  });
  return pushdown;
}

// A Result may stand above it, for conditions that are the same for all rows.
Plan* bitmap_plan_in(Plan* heap_scan) {
  while (!IsA(heap_scan, BitmapHeapScan)) heap_scan = outerPlan(heap_scan);
  return outerPlan(heap_scan);
}

}  // namespace winnow
