#include "planner/aggregate/row_set_path.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "executor/plan_fields.hpp"
#include "executor/score/row_set_scan.hpp"
#include "planner/aggregate/partitions.hpp"
#include "planner/filter/pushdown.hpp"

extern "C" {
#include "access/transam.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
}

namespace winnow {
namespace {

bool is_system_column(const void* argument, AttrNumber number) {
  const Expr* column = static_cast<const TargetEntry*>(argument)->expr;
  return IsA(column, Var) && reinterpret_cast<const Var*>(column)->varattno == number;
}

// SELECT winnow.row_set(tableoid, ctid), as binding writes it.
bool asks_for_a_row_set(const ::Query* query) {
  if (list_length(query->targetList) != 1 || query->groupClause != NIL ||
      query->groupingSets != NIL || query->havingQual != nullptr) {
    return false;
  }
  const auto* call = reinterpret_cast<Aggref*>(linitial_node(TargetEntry, query->targetList)->expr);
  return IsA(call, Aggref) && call->aggfnoid >= FirstNormalObjectId &&
         search_catalog() != nullptr && call->aggfnoid == search_catalog()->row_set_aggregate &&
         call->aggfilter == nullptr &&
         is_system_column(linitial(call->args), TableOidAttributeNumber) &&
         is_system_column(lsecond(call->args), SelfItemPointerAttributeNumber);
}

// The oldest index that will do is the likeliest to have the word counts too.
bool add_table(PlannerInfo* root, RelOptInfo* table, RowSetPlan* plan) {
  const RangeTblEntry* entry = planner_rt_fetch(table->relid, root);
  if (entry->rtekind != RTE_RELATION || entry->tablesample != nullptr) return false;
  return pg_entry([&] {
    const std::vector<UsableIndex> indexes = usable_indexes(table);
    for (auto index = indexes.rbegin(); index != indexes.rend(); ++index) {
      const Pushdown where = push_down_clauses(root, *index, table->baserestrictinfo);
      if (where.remaining != NIL || where.recheck != NIL) continue;
      pg_call([&] {
        plan->indexes = lappend_oid(plan->indexes, index->info->indexoid);
        plan->filters = lappend(plan->filters, where.filter);
        plan->values = lappend(plan->values, where.values);
      });
      return true;
    }
    return false;
  });
}

Plan* make_plan(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, CustomPath* path, List* target_list,
                List* /*clauses*/, List* /*child_plans*/) {
  CustomScan* node = makeNode(CustomScan);
  node->scan.plan.targetlist = target_list;
  node->custom_scan_tlist = make_tlist_from_pathtarget(path->path.pathtarget);
  node->methods = &kRowSetScanMethods;
  store_plan(from_list<RowSetPlan>(path->custom_private), node);
  return &node->scan.plan;
}

const CustomPathMethods kPathMethods = {.CustomName = "Winnow Row Set",
                                        .PlanCustomPath = make_plan};

}  // namespace

void use_row_set_scan(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  if (input->reloptkind != RELOPT_BASEREL || input->rtekind != RTE_RELATION ||
      IS_DUMMY_REL(input) || !asks_for_a_row_set(root->parse)) {
    return;
  }
  RowSetPlan plan = {};
  const auto add = [&](RelOptInfo* table, PathTarget*) { return add_table(root, table, &plan); };
  if (!all_partitions(root, input, create_empty_pathtarget(), add)) return;

  CustomPath* path = makeNode(CustomPath);
  path->path.pathtype = T_CustomScan;
  path->path.parent = output;
  path->path.pathtarget = output->reltarget;
  path->path.rows = 1;
  path->path.startup_cost = path->path.total_cost = cpu_tuple_cost * list_length(plan.indexes);
  path->custom_private = to_list(plan);
  path->methods = &kPathMethods;
  output->pathlist = list_make1(path);
}

}  // namespace winnow
