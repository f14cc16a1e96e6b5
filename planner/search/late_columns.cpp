#include "planner/search/late_columns.hpp"

#include <algorithm>

#include "am/pg/context_local.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "executor/search/fetch_node.hpp"
#include "planner/filter/pushdown.hpp"
#include "planner/group/late_outputs.hpp"
#include "planner/search/path_order.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
}

namespace winnow {
namespace {

struct LateColumns {
  Var* tid = nullptr;
  List* columns = NIL;
  List* outputs = NIL;  // the select list as it was
};

LateColumns& late_columns_of(const PlannerInfo* root) {
  return *pg_entry([&] {
    return &context_local<std::map<const PlannerInfo*, LateColumns>>(root->planner_cxt)[root];
  });
}

bool is_ordered_by_another(const PlannerInfo* root, const RelOptInfo* table) {
  if (root->sort_pathkeys == NIL) return false;
  const List* first = linitial_node(PathKey, root->sort_pathkeys)->pk_eclass->ec_members;
  return std::ranges::none_of(items_of<EquivalenceMember>(first), [&](const auto* member) {
    return bms_is_subset(member->em_relids, table->relids);
  });
}

// The planner keeps these in a sort's input, even the keys of a window that it never computes.
List* keys_among(const List* outputs) {
  List* keys = NIL;
  for (TargetEntry* output : items_of<TargetEntry>(outputs)) {
    if (output->ressortgroupref != 0) keys = lappend(keys, output);
  }
  return keys;
}

// NIL unless the index answers all the conditions, and only outputs read the columns that it lacks.
List* columns_to_postpone(PlannerInfo* root, const UsableIndex& index) {
  RelOptInfo* table = index.info->rel;
  const Pushdown where = push_down_clauses(root, index, table->baserestrictinfo);
  if (where.search_count == 0 || where.remaining != NIL) return NIL;
  return pg_call([&]() -> List* {
    const List* sorted = inputs_of(as_node(keys_among(root->processed_tlist)));
    List* late = NIL;
    for (Var* column : items_of<Var>(table->reltarget->exprs)) {
      if (!IsA(column, Var) || has_one_value(index.value_column(as_node(column)))) continue;
      Relids readers = table->attr_needed[column->varattno - table->min_attr];
      if (column->varattno <= 0 || !bms_equal(readers, bms_make_singleton(0)) ||
          list_member(sorted, column)) {
        return NIL;
      }
      late = lappend(late, column);
    }
    return late;
  });
}

Plan* make_plan(PlannerInfo* root, RelOptInfo* /*rel*/, CustomPath* path, List* target_list,
                List* /*clauses*/, List* children) {
  const LateColumns& late = late_columns_of(root);
  List* input = castNode(List, copyObjectImpl(static_cast<Plan*>(linitial(children))->targetlist));
  FetchPlan plan{.tid_position = tlist_member(&late.tid->xpr, input)->resno - 1};
  for (const Var* column : items_of<Var>(late.columns)) {
    plan.attributes = lappend_int(plan.attributes, column->varattno);
  }
  CustomScan* node = makeNode(CustomScan);
  node->scan.plan.targetlist = target_list;
  node->scan.scanrelid = late.tid->varno;
  node->flags = path->flags;
  node->methods = &kFetchScanMethods;
  node->custom_plans = children;
  node->custom_scan_tlist = add_to_flat_tlist(input, late.columns);
  store_plan(plan, node);
  return &node->scan.plan;
}

const CustomPathMethods kPathMethods{.CustomName = kFetchScanName, .PlanCustomPath = make_plan};

}  // namespace

void postpone_columns(PlannerInfo* root, RelOptInfo* table) {
  const auto needs_no_table = [](const Path* path) { return path->pathtype == T_IndexOnlyScan; };
  if (table->reloptkind != RELOPT_BASEREL || bms_equal(table->relids, root->all_baserels) ||
      !limit_counts_joined_rows(root) || !is_ordered_by_another(root, table) || has_effects(root) ||
      may_be_null_extended(root, table->relids) ||
      std::ranges::any_of(items_of<Path>(table->pathlist), needs_no_table) ||
      std::ranges::any_of(items_of<Path>(table->partial_pathlist), needs_no_table)) {
    return;
  }
  LateColumns& late = late_columns_of(root);
  if (late.columns != NIL) return;
  pg_entry([&] {
    for (const UsableIndex& index : usable_indexes(table)) {
      if (late.columns == NIL) late.columns = columns_to_postpone(root, index);
    }
  });
  if (late.columns == NIL) return;

  const List* unsorted =
      list_difference_ptr(root->processed_tlist, keys_among(root->processed_tlist));
  late.tid = makeVar(static_cast<int>(table->relid), SelfItemPointerAttributeNumber, TIDOID, -1,
                     InvalidOid, 0);
  late.outputs = replace_by_inputs(root, unsorted, late.columns);
  root->processed_tlist = add_to_flat_tlist(root->processed_tlist, list_make1(late.tid));
  table->reltarget->exprs =
      lappend(list_difference_ptr(table->reltarget->exprs, late.columns), late.tid);
  table->attr_needed[SelfItemPointerAttributeNumber - table->min_attr] = bms_make_singleton(0);
}

bool has_late_columns(PlannerInfo* root, const RelOptInfo* table) {
  const Var* tid = late_columns_of(root).tid;
  return tid != nullptr && tid->varno == static_cast<int>(table->relid);
}

void fetch_late_columns(PlannerInfo* root, RelOptInfo* final) {
  if (root->parse->limitCount == nullptr || bms_membership(root->all_baserels) != BMS_MULTIPLE)
    return;
  const LateColumns& late = late_columns_of(root);
  if (late.columns == NIL) return;
  for (Path*& rows : items_of<Path>(final->pathlist)) {
    CustomPath* fetch = makeNode(CustomPath);
    fetch->path = *rows;
    NodeSetTag(fetch, T_CustomPath);
    fetch->path.pathtype = T_CustomScan;
    fetch->path.parent = final;
    fetch->flags = CUSTOMPATH_SUPPORT_PROJECTION;
    fetch->methods = &kPathMethods;
    fetch->custom_paths = list_make1(rows);
    rows = &fetch->path;
  }
  restore_outputs(root, final, late.outputs, NIL);
}

}  // namespace winnow
