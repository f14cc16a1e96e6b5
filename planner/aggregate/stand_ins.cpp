#include "planner/aggregate/stand_ins.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "executor/aggregate/finish_node.hpp"
#include "executor/aggregate/value_aggregates.hpp"
#include "planner/aggregate/key_translation.hpp"
#include "planner/aggregate/paths.hpp"
#include "planner/primary_key.hpp"

extern "C" {
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

// FROM items, unnest(tags) tag
struct UnnestJoin {
  RelOptInfo* table;
  RelOptInfo* elements;
  Node* call;
};

bool match_unnest_join(PlannerInfo* root, const RelOptInfo* input, UnnestJoin* join) {
  if (bms_num_members(input->relids) != 2 || root->join_info_list != NIL ||
      root->parse->hasTargetSRFs || root->parse->groupingSets != NIL) {
    return false;
  }
  for (int relid = -1; (relid = bms_next_member(input->relids, relid)) >= 0;) {
    RelOptInfo* rel = root->simple_rel_array[relid];
    if (rel->joininfo != NIL || rel->has_eclass_joins) return false;
    const RangeTblEntry* entry = planner_rt_fetch(relid, root);
    if (entry->rtekind == RTE_RELATION) {
      join->table = rel;
    } else if (list_length(entry->functions) == 1 && !entry->funcordinality) {
      join->elements = rel;
      join->call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;
    }
  }
  return join->table != nullptr && join->call != nullptr && unnested_array(join->call) != nullptr &&
         bms_equal(join->elements->lateral_relids, join->table->relids);
}

// False if no key has the element, since only a key makes the scan repeat rows.
bool unnest_in_keys(PlannerInfo* root, const UnnestJoin& join, AggregateRequest* request) {
  const auto is_element = [&](Node* node) {
    return IsA(node, Var) && castNode(Var, node)->varno == static_cast<int>(join.elements->relid);
  };
  const auto replaced = [&](List* expressions) {
    return reinterpret_cast<List*>(rewrite_nodes(
        expressions, [&](Node* node) { return is_element(node) ? join.call : nullptr; }));
  };
  set_aggregates(root, replaced(request->aggregates), request);
  List*& row = request->partial_target->exprs;
  const bool is_key = any_node(list_truncate(list_copy(row), request->key_count), is_element);
  row = replaced(row);
  request->element_conditions = join.elements->baserestrictinfo;
  return is_key;
}

// The executor asks for the privilege, though the query never named the aggregate.
bool may_call(PlannerInfo* root, Oid aggregate) {
  const auto is_granted = [&](Oid role) {
    return DatumGetBool(DirectFunctionCall3(has_function_privilege_id_id, ObjectIdGetDatum(role),
                                            ObjectIdGetDatum(aggregate),
                                            CStringGetTextDatum("EXECUTE")));
  };
  if (!OidIsValid(aggregate)) return false;
  if (is_granted(ACL_ID_PUBLIC)) return true;
  root->glob->dependsOnRole = true;
  return is_granted(GetUserId());
}

// Null for an aggregate that needs none, or can have none.
Aggref* stand_in_for(PlannerInfo* root, const RelOptInfo* input, const Aggref* aggregate) {
  if (!follows_from_value_counts(aggregate)) return nullptr;
  Expr* const value = linitial_node(TargetEntry, aggregate->args)->expr;
  Aggref* stand_in = makeNode(Aggref);
  stand_in->aggkind = AGGKIND_NORMAL;
  stand_in->args = lappend(NIL, makeTargetEntry(value, 1, nullptr, false));
  stand_in->aggfilter = aggregate->aggfilter;
  stand_in->location = -1;

  const auto table = static_cast<int>(input->relid);
  if (aggregate->aggfnoid == F_COUNT_ANY && input->reloptkind == RELOPT_BASEREL &&
      !root->parse->hasTargetSRFs &&
      include_primary_key(lappend(NIL, value), planner_rt_fetch(table, root), table)) {
    stand_in->aggfnoid = F_COUNT_ANY;
    stand_in->aggtype = stand_in->aggtranstype = INT8OID;
    stand_in->aggargtypes = aggregate->aggargtypes;
    return stand_in;
  }
  const SearchCatalog* catalog = search_catalog();
  if (catalog == nullptr || !may_call(root, catalog->value_counts_aggregate)) return nullptr;
  stand_in->aggfnoid = catalog->value_counts_aggregate;
  stand_in->aggtype = stand_in->aggtranstype = INTERNALOID;
  stand_in->aggargtypes = lappend_oid(NIL, INTERNALOID);
  return stand_in;
}

// The finished groups' keys and aggregates, as they are.
List* plain_columns(const AggregateRequest& request) {
  List* columns = list_copy(request.partial_target->exprs);
  columns = list_truncate(columns, list_length(request.group_clause));
  return list_concat(list_concat(columns, request.aggregates), request.other_columns);
}

struct FinishChoice {
  void fields(auto& visit) { visit(plan, columns, having); }

  FinishPlan plan;
  List* columns;
  List* having;
};

// A hash table would hold the values of all groups at once, each up to work_mem.
void group_by_sorting(Agg* grouping, List* group_clause) {
  Plan* const rows = outerPlan(grouping);
  Plan* const sort = &make_sort_from_sortclauses(group_clause, rows)->plan;
  sort->startup_cost = sort->total_cost = rows->total_cost;
  sort->plan_rows = rows->plan_rows;
  sort->plan_width = rows->plan_width;
  sort->parallel_safe = rows->parallel_safe;
  outerPlan(grouping) = sort;
  grouping->aggstrategy = AGG_SORTED;
}

Plan* make_finish_plan(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, CustomPath* path,
                       List* target_list, List* /*clauses*/, List* children) {
  const auto choice = from_list<FinishChoice>(path->custom_private);
  CustomScan* plan = makeNode(CustomScan);
  plan->scan.plan.targetlist = target_list;
  plan->scan.plan.qual = choice.having;
  outerPlan(plan) = static_cast<Plan*>(linitial(children));
  plan->flags = path->flags;
  plan->methods = &kFinishScanMethods;
  store_plan(choice.plan, plan);
  PathTarget columns{.exprs = choice.columns};
  plan->custom_scan_tlist = make_tlist_from_pathtarget(&columns);
  if (choice.plan.counted_columns != NIL) {
    List* group_clause = linitial_node(AggPath, path->custom_paths)->groupClause;
    if (group_clause != NIL) group_by_sorting(castNode(Agg, outerPlan(plan)), group_clause);
  }
  return &plan->scan.plan;
}

const CustomPathMethods kPathMethods{.CustomName = kFinishScanName,
                                     .PlanCustomPath = make_finish_plan};

Path* make_finish_path(PlannerInfo* root, const AggregateRequest& request, const FinishPlan& plan,
                       Path* groups) {
  QualCost having;
  cost_qual_eval(&having, request.having, root);
  const QualCost outputs = request.target->cost;
  CustomPath* path = makeNode(CustomPath);
  path->path = *groups;
  path->path.type = T_CustomPath;
  path->path.pathtype = T_CustomScan;
  path->path.pathtarget = request.target;
  path->path.startup_cost += having.startup + outputs.startup;
  path->path.total_cost +=
      having.startup + outputs.startup + groups->rows * (having.per_tuple + outputs.per_tuple);
  path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  path->custom_paths = lappend(NIL, groups);
  path->custom_private = to_list(FinishChoice{plan, plain_columns(request), request.having});
  path->methods = &kPathMethods;
  return &path->path;
}

}  // namespace

Path* make_path_with_stand_ins(PlannerInfo* root, const AggregateRequest& request,
                               RelOptInfo* input, RelOptInfo* output, double groups) {
  AggregateRequest inner = request;
  UnnestJoin join{};
  const bool unnests = match_unnest_join(root, input, &join);
  if (unnests && !unnest_in_keys(root, join, &inner)) return nullptr;

  bool has_stand_ins = unnests;
  FinishPlan finish{};
  List* aggregates = NIL;
  for (int i = 0; i < list_length(inner.aggregates); ++i) {
    Aggref* const written = list_nth_node(Aggref, inner.aggregates, i);
    Aggref* stand_in = stand_in_for(root, input, written);
    has_stand_ins = has_stand_ins || stand_in != nullptr;
    aggregates = lappend(aggregates, stand_in != nullptr ? stand_in : written);
    if (stand_in == nullptr || stand_in->aggtype != INTERNALOID) continue;
    finish.counted_columns =
        lappend_int(finish.counted_columns, list_length(inner.group_clause) + i);
    finish.fractions =
        lappend(finish.fractions, list_nth_node(Aggref, request.aggregates, i)->aggdirectargs);
  }
  if (!has_stand_ins) return make_aggregate_path(root, request, input, output, groups);
  if (finish.counted_columns != NIL && !grouping_is_sortable(inner.group_clause)) return nullptr;

  aggregates = static_cast<List*>(copyObjectImpl(aggregates));
  for (int i = 0; i < list_length(aggregates); ++i) {
    Aggref* aggregate = list_nth_node(Aggref, aggregates, i);
    aggregate->aggno = aggregate->aggtransno = i;
  }
  set_aggregates(root, aggregates, &inner);
  inner.target = create_empty_pathtarget();
  inner.target->exprs = plain_columns(inner);
  inner.having = NIL;
  Path* path = make_aggregate_path(root, inner, unnests ? join.table : input, output, groups);
  return path != nullptr ? make_finish_path(root, request, finish, path) : nullptr;
}

}  // namespace winnow
