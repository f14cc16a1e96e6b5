#include "planner/filter/key_subplans.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "am/values/key_list.hpp"

extern "C" {
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "optimizer/tlist.h"
}

namespace winnow {
namespace {

// Values that suit no key set are translated one by one, at every rescan. This is also what the
// planner expects of a function that returns a set.
constexpr double kMostListRows = 1000;

// The matches are often underestimated, and a subquery for each has no bound on its cost.
constexpr double kDistrustOfProbes = 10;

// A SubPlan that has no plan yet points to one of these in its only argument.
struct Unplanned {
  KeySource* source;
  KeyReading reading;
};

const Unplanned* unplanned(const SubPlan* subplan) {
  if (subplan->plan_id != 0) return nullptr;
  return reinterpret_cast<Unplanned*>(
      DatumGetPointer(linitial_node(Const, subplan->args)->constvalue));
}

// The same plan, with no test of its own.
SubPlan* without_test(const SubPlan* test) {
  SubPlan* rows = makeNode(SubPlan);
  *rows = *test;
  rows->subLinkType = ARRAY_SUBLINK;
  rows->testexpr = nullptr;
  rows->paramIds = NIL;
  rows->useHashTable = false;
  return rows;
}

// set_plan_references() drops the plan of an alternative that it has seen and never chosen.
Expr* as_only_alternative(SubPlan* subplan) {
  AlternativeSubPlan* choice = makeNode(AlternativeSubPlan);
  choice->subplans = list_make1(subplan);
  return &choice->xpr;
}

// Partitions share one reading of the keys.
double share_of_table(PlannerInfo* root, const RelOptInfo* rel) {
  int parent = 0;
  if (!IS_OTHER_REL(rel) || !bms_get_singleton_member(rel->top_parent_relids, &parent)) return 1;
  const double rows = root->simple_rel_array[rel->relid]->rows;
  return rows / std::max(find_base_rel(root, parent)->rows, std::max(rows, 1.0));
}

// PostgreSQL plans EXISTS both for one row and as IN.
bool is_cheaper_for_each_row(PlannerInfo* root, const RelOptInfo* rel, const SubPlan* for_one_row,
                             Cost all_keys) {
  List* others = NIL;
  for (RestrictInfo* clause : items_of<RestrictInfo>(rel->baserestrictinfo)) {
    if (!contain_subplans(as_node(clause->clause))) others = lappend(others, clause);
  }
  const double rows = rel->tuples * clauselist_selectivity(root, others, 0, JOIN_INNER, nullptr) /
                      share_of_table(root, rel);
  return kDistrustOfProbes * rows * (for_one_row->per_call_cost + random_page_cost) < all_keys;
}

List* alternatives_in(PlannerInfo* root) {
  List* kept = NIL;
  const auto keep = [&](Node* node) {
    if (!IsA(node, AlternativeSubPlan)) return false;
    for (SubPlan* subplan : items_of<SubPlan>(castNode(AlternativeSubPlan, node)->subplans)) {
      SubPlan* bare = without_test(subplan);
      bare->args = NIL;
      kept = lappend(kept, as_only_alternative(bare));
    }
    return false;
  };
  any_node_in_query(root->parse, keep);
  any_node(root->append_rel_list, keep);
  return kept;
}

// A subplan needs a PlannerInfo of its own. As for min() and max() by an index, that is a copy of
// the query level's, without what set_plan_references() must not handle twice.
void plan_source(KeySource* source) {
  PlannerInfo* root = source->root;
  PlannerInfo* level = makeNode(PlannerInfo);
  *level = *root;
  level->plan_params = level->minmax_aggs = NIL;
  level->append_rel_list = static_cast<List*>(copyObjectImpl(root->append_rel_list));
  WINNOW_FORGET_PRUNING(level);
  level->processed_tlist = list_make1(makeTargetEntry(source->key, 1, nullptr, false));

  PathTarget* target = create_pathtarget(level, level->processed_tlist);
  Path* path = &create_projection_path(level, source->path->parent, source->path, target)->path;
  Plan* plan = create_plan(level, path);

  // The initplans stay with the query level. The copy lists them for a CTE's scan and a Gather.
  plan->initPlan = NIL;
  level->outer_params = bms_copy(root->outer_params);
  for (const SubPlan* initplan : items_of<SubPlan>(root->init_plans)) {
    for (int i = 0; i < list_length(initplan->setParam); ++i) {
      level->outer_params =
          bms_add_member(level->outer_params, list_nth_int(initplan->setParam, i));
    }
  }

  PlannerGlobal* global = root->glob;
  global->subplans = lappend(global->subplans, plan);
  global->subroots = lappend(global->subroots, level);
  WINNOW_ADD_SUBPLAN_PATH(global, path);
  source->plan_id = list_length(global->subplans);

  // The same tables may be in the level's own plan too, with another choice among a condition's
  // alternatives. So this plan makes its choices, and drops none.
  level->hasAlternativeSubPlans = false;
  level->isAltSubplan = palloc0_array(bool, source->plan_id);
  level->isUsedSubplan = palloc0_array(bool, source->plan_id);
}

}  // namespace

bool is_repeatable(PlannerInfo* root, Node* tree) {
  check_stack_depth();
  return !contain_volatile_functions(tree) && !any_node_below(tree, [&](Node* node, Index) {
    if (IsA(node, RangeTblEntry)) return castNode(RangeTblEntry, node)->tablesample != nullptr;
    if (!IsA(node, SubPlan)) return false;
    const int position = castNode(SubPlan, node)->plan_id - 1;
    const auto* level = list_nth_node(PlannerInfo, root->glob->subroots, position);
    return !is_repeatable(root, as_node(level->parse));
  });
}

std::optional<MatchedLeaf> match_key_test(PlannerInfo* root, const UsableIndex& index, Node* node,
                                          Wanted* wanted) {
  const List* choices =
      IsA(node, AlternativeSubPlan) ? castNode(AlternativeSubPlan, node)->subplans : NIL;
  SubPlan* test = choices != NIL ? llast_node(SubPlan, choices) : castNode(SubPlan, node);
  if (test->subLinkType != ANY_SUBLINK || test->parParam != NIL ||
      list_length(test->paramIds) != 1 || !IsA(test->testexpr, OpExpr)) {
    return std::nullopt;
  }
  const OpExpr* comparison = castNode(OpExpr, test->testexpr);
  Node* const key = strip_relabeling(as_node(llast(comparison->args)));
  if (list_length(comparison->args) != 2 || !IsA(key, Param) ||
      castNode(Param, key)->paramid != linitial_int(test->paramIds)) {
    return std::nullopt;
  }
  std::optional<MatchedLeaf> match = LeafMatcher(root, index)
                                         .match_operator(comparison->opno, comparison->inputcollid,
                                                         as_node(linitial(comparison->args)), key);
  if (!match || match->leaf.strategy != Strategy::Equal) return std::nullopt;

  TemplateLeaf& leaf = match->leaf;
  leaf.form = Condition::Form::AnyKey;
  const bool suits =
      leaf.conversion_count == 0 &&
      KeyList::suits((*index.columns)[leaf.field_ids[0]].codec, leaf.value_type, leaf.collation);
  const RelOptInfo* rel = index.info->rel;
  SubPlan* rows = without_test(test);
  if (const Unplanned* join = unplanned(test)) {
    if (!suits) return std::nullopt;
    leaf.keys = join->reading;
  } else {
    leaf.keys.as_array = !suits;
    const Plan* plan = planner_subplan_get_plan(root, test);
    rows->startup_cost = plan->total_cost + cpu_operator_cost * plan->plan_rows;
    rows->per_call_cost = 0;
    // PostgreSQL may evaluate the test too, as for another partition.
    if ((!suits && plan->plan_rows > kMostListRows) || !is_repeatable(root, as_node(rows)) ||
        (choices != NIL &&
         is_cheaper_for_each_row(root, rel, linitial_node(SubPlan, choices), rows->startup_cost))) {
      return std::nullopt;
    }
  }
  rows->startup_cost *= share_of_table(root, rel);
  match->value = choices != NIL ? as_only_alternative(rows) : &rows->xpr;
  if (test->unknownEqFalse) wanted->or_null = !wanted->truth;
  return match;
}

Expr* make_key_test(KeySource* source, Expr* column, Oid op, Oid collation, Cost cost,
                    const KeyReading& reading) {
  Param* key = makeNode(Param);
  key->paramkind = PARAM_EXEC;
  key->paramid = -1;
  key->paramtype = exprType(as_node(source->key));
  key->paramtypmod = -1;

  SubPlan* test = makeNode(SubPlan);
  test->subLinkType = ANY_SUBLINK;
  test->testexpr =
      as_node(make_opclause(op, BOOLOID, false, column, &key->xpr, InvalidOid, collation));
  test->paramIds = list_make1_int(key->paramid);
  test->firstColType = key->paramtype;
  test->firstColTypmod = -1;
  test->unknownEqFalse = true;
  test->parallel_safe =
      source->path->parallel_safe && is_parallel_safe(source->root, as_node(source->key));
  // is_parallel_safe() would not look, though a path with a Gather is not safe.
  char& hazard = source->root->glob->maxParallelHazard;
  if (!test->parallel_safe && hazard == PROPARALLEL_SAFE) hazard = PROPARALLEL_RESTRICTED;
  test->startup_cost = cost;
  const auto* pointer = new (palloc(sizeof(Unplanned))) Unplanned{source, reading};
  test->args = list_make1(make_constant(INTERNALOID, PointerGetDatum(pointer)));
  return &test->xpr;
}

void plan_key_sets(PlannerInfo* root, CustomScan* scan) {
  bool has_source = false;
  any_node(scan->custom_exprs, [&](Node* node) {
    if (!IsA(node, SubPlan)) return false;
    SubPlan* subplan = castNode(SubPlan, node);
    if (const Unplanned* join = unplanned(subplan)) {
      if (join->source->plan_id == 0) plan_source(join->source);
      subplan->plan_id = join->source->plan_id;
      subplan->plan_name = psprintf("SubPlan %d", subplan->plan_id);
      subplan->args = NIL;
      has_source = true;
    }
    return false;
  });
  // Nor may the level's own plan drop an alternative that a source has chosen.
  if (has_source && root->hasAlternativeSubPlans) {
    scan->custom_exprs = lappend(scan->custom_exprs, alternatives_in(root));
  }
}

}  // namespace winnow
