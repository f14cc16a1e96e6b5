#include "planner/search/plan.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/node_rewrite.hpp"
#include "columnar/error.hpp"
#include "executor/search/scan_node.hpp"
#include "executor/search/search_plan.hpp"
#include "planner/filter/key_subplans.hpp"
#include "planner/filter/known_analyzers.hpp"
#include "planner/search/floor_sharing.hpp"
#include "planner/search/late_columns.hpp"
#include "planner/search/lookups.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
}

namespace winnow {
namespace {

UsableIndex index_with_oid(RelOptInfo* rel, Oid oid) {
  for (UsableIndex& index : usable_indexes(rel)) {
    if (index.info->indexoid == oid) return std::move(index);
  }
  throw Error(Error::Kind::Internal, "the index of a search path is no longer usable");
}

// Lays out the scan tuple. Plain C.
class ScanTuple {
 public:
  ScanTuple(Index relid, const SuppliedScores& scores) : relid_(relid), scores_(scores) {}

  // Adds the table's columns that the expressions read, other than through a supplied score.
  void add_columns(void* expressions) {
    List* inputs = pull_var_clause(as_node(expressions), PVC_INCLUDE_PLACEHOLDERS);
    ListCell* cell;
    foreach (cell, inputs) {
      Node* input = as_node(lfirst(cell));
      if (IsA(input, Var)) {
        if (castNode(Var, input)->varno == static_cast<int>(relid_) && position(input) < 0) {
          add(input);
        }
      } else if (scores_.find(input) < 0) {
        add_columns(castNode(PlaceHolderVar, input)->phexpr);
      }
    }
  }

  void add(void* expression) {
    const auto number = static_cast<AttrNumber>(size() + 1);
    entries_ = lappend(entries_, makeTargetEntry(as_expr(expression), number, nullptr, false));
  }

  // From 0; -1 if it is not there.
  int position(Node* input) const {
    ListCell* cell;
    foreach (cell, entries_) {
      if (equal(lfirst_node(TargetEntry, cell)->expr, input)) return foreach_current_index(cell);
    }
    return -1;
  }

  int size() const { return list_length(entries_); }
  List* entries() const { return entries_; }

 private:
  Index relid_;
  const SuppliedScores& scores_;
  List* entries_ = NIL;
};

// `clauses` are in the order that security levels and costs demand, which the quals must keep.
List* quals_among(List* clauses, List* remaining) {
  List* quals = NIL;
  ListCell* cell;
  foreach (cell, clauses) {
    if (list_member_ptr(remaining, lfirst(cell))) {
      quals = lappend(quals, lfirst_node(RestrictInfo, cell)->clause);
    }
  }
  return quals;
}

bool may_be_rechecked(PlannerInfo* root, const RelOptInfo* rel) {
  return bms_is_member(static_cast<int>(rel->relid), root->all_result_relids) ||
         get_plan_rowmark(root->rowMarks, rel->relid) != nullptr;
}

std::span<KeyInput> plan_key_inputs(const UsableIndex& index, Node* expression, ScanTuple& tuple,
                                    int score_position) {
  const List* nodes = pg_call([&] {
    tuple.add_columns(expression);
    return inputs_of(expression);
  });
  const int count = list_length(nodes);
  const std::span inputs(pg_call([&] { return palloc_array(KeyInput, count); }), count);
  for (int i = 0; i < count; ++i) {
    Node* node = as_node(list_nth(nodes, i));
    inputs[i] = IsA(node, Var) ? KeyInput{pg_call([&] { return tuple.position(node); }),
                                          index.value_column(node)->field}
                               : KeyInput{score_position, KeyInput::kScore};
  }
  return inputs;
}

void plan_column_fields(PlannerInfo* root, const UsableIndex& index, const ScanTuple& tuple,
                        SearchPlan* plan) {
  const std::span fields(pg_call([&] { return palloc_array(int, plan->column_count); }),
                         plan->column_count);
  for (int i = 0; int& field : fields) {
    Var* input = castNode(Var, list_nth_node(TargetEntry, tuple.entries(), i++)->expr);
    if (const IndexColumn* column = index.value_column(as_node(input)); has_one_value(column)) {
      field = column->field;
    } else if (input->varattno == SelfItemPointerAttributeNumber &&
               pg_call([&] { return has_late_columns(root, index.info->rel); })) {
      field = SearchPlan::kTid;
    } else {
      return;
    }
  }
  plan->has_all_columns = true;
  plan->column_fields = fields;
}

// Spares the target list a second evaluation. The planner replaces whatever equals a column of the
// scan tuple, so the expressions that are evaluated before that is filled get a disguise.
void supply_first_key(SearchPlan* plan, Plan* node, ScanTuple& tuple) {
  Node* key = as_node(linitial(plan->key_expressions));
  Node* disguised = rewrite_nodes(key, [](Node* input) -> Node* {
    if (!IsA(input, Var) && !IsA(input, PlaceHolderVar)) return nullptr;
    return as_node(makeRelabelType(as_expr(input), exprType(input), exprTypmod(input),
                                   exprCollation(input), COERCE_IMPLICIT_CAST));
  });
  for (List** users : {&plan->key_expressions, &plan->recheck, &plan->row_conditions,
                       &plan->score_calls, &node->qual}) {
    *users = reinterpret_cast<List*>(
        rewrite_nodes(*users, [&](Node* part) { return equal(part, key) ? disguised : nullptr; }));
  }
  plan->key_position = tuple.size();
  tuple.add(key);
}

CustomScan* make_plan(PlannerInfo* root, RelOptInfo* rel, CustomPath* path, List* target_list,
                      List* clauses, List* children) {
  PathChoice choice = pg_call([&] { return from_list<PathChoice>(path->custom_private); });
  const UsableIndex index = index_with_oid(rel, choice.index);
  // A join of partitions rewrites a parameterised path's clauses after the path is made.
  if (path->path.param_info != nullptr) {
    choice.pushdown =
        children == NIL
            ? push_down_clauses(root, index, clauses)
            : push_down_beside(root, index, clauses,
                               linitial_node(BitmapHeapPath, path->custom_paths)->bitmapqual);
  }

  SearchPlan plan{.index = choice.index,
                  .filter = choice.pushdown.filter,
                  .values = choice.pushdown.values,
                  .recheck = choice.pushdown.recheck,
                  .score_fields = choice.scores.field_ids,
                  .keys = choice.order.keys,
                  .key_formula = choice.order.formula,
                  .qual_formula = choice.qual_formula,
                  .decides_rows = choice.order.decides_rows,
                  .stop = choice.stop,
                  .group_fields = choice.group_fields,
                  .rows_per_group = choice.rows_per_group};
  ScanTuple tuple(rel->relid, choice.scores);
  CustomScan* node = nullptr;
  pg_call([&] {
    node = makeNode(CustomScan);
    if (children != NIL)
      node->custom_plans = list_make1(bitmap_plan_in(static_cast<Plan*>(linitial(children))));
    node->scan.plan.qual = quals_among(clauses, choice.pushdown.remaining);
    // The target list is empty when a projection is going to replace it.
    tuple.add_columns(path->path.pathtarget->exprs);
    tuple.add_columns(node->scan.plan.qual);
    plan.column_count = tuple.size();
    ListCell* cell;
    foreach (cell, choice.scores.placeholders) {
      tuple.add(lfirst(cell));
      auto* call = castNode(FuncExpr, lfirst_node(PlaceHolderVar, cell)->phexpr);
      plan.score_calls = lappend(plan.score_calls, with_settled_analyzers(root, rel, call));
    }
    if (may_be_rechecked(root, rel)) plan.row_conditions = quals_among(clauses, clauses);
    tuple.add_columns(plan.recheck);
    tuple.add_columns(plan.row_conditions);
    tuple.add_columns(plan.score_calls);
  });

  plan_column_fields(root, index, tuple, &plan);
  for (int i = 0; i < std::ssize(plan.keys); ++i) {
    if (plan.keys[i].kind != SortKey::Kind::Expression) continue;
    Node* expression = as_node(list_nth(choice.order.expressions, i));
    plan.keys[i].inputs = plan_key_inputs(index, expression, tuple, plan.column_count);
    plan.key_expressions = pg_call([&] { return lappend(plan.key_expressions, expression); });
  }
  if (!plan.keys.empty() && plan.keys.front().kind == SortKey::Kind::Expression &&
      !IsA(linitial(plan.key_expressions), Var) &&
      (plan.decides_rows || is_merged_below_a_join(root, rel))) {
    pg_call([&] { supply_first_key(&plan, &node->scan.plan, tuple); });
  }

  node->scan.scanrelid = rel->relid;
  node->scan.plan.targetlist = target_list;
  node->flags = path->flags;
  node->custom_scan_tlist = tuple.entries();
  node->methods = &kSearchScanMethods;
  pg_call([&] {
    if (!plan.keys.empty()) plan_first_batch(root, choice.matches_per_row, &plan);
    if (!plan.keys.empty() && can_share_score_floor(root, rel, plan)) {
      plan.floor_id =
          static_cast<int>(linitial_node(PlaceHolderVar, choice.scores.placeholders)->phid);
    }
    store_plan(plan, node);
    plan_key_sets(root, node);
  });
  return node;
}

Plan* plan_search_path(PlannerInfo* root, RelOptInfo* rel, CustomPath* path, List* target_list,
                       List* clauses, List* children) {
  return &pg_entry([&] {
            return make_plan(root, rel, path, target_list, clauses, children);
          })->scan.plan;
}

}  // namespace

const CustomPathMethods kSearchPathMethods = {.CustomName = kSearchScanName,
                                              .PlanCustomPath = plan_search_path};

}  // namespace winnow
