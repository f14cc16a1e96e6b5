#include "planner/search/plan.hpp"

#include <algorithm>
#include <cmath>

#include "columnar/error.hpp"
#include "executor/search/scan_node.hpp"
#include "executor/search/search_plan.hpp"
#include "planner/filter/known_analyzers.hpp"
#include "planner/search/floor_sharing.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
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
    List* inputs = pull_var_clause(static_cast<Node*>(expressions), PVC_INCLUDE_PLACEHOLDERS);
    ListCell* cell;
    foreach (cell, inputs) {
      auto* input = static_cast<Node*>(lfirst(cell));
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
    entries_ =
        lappend(entries_, makeTargetEntry(static_cast<Expr*>(expression), number, nullptr, false));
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

void plan_key_expression(const UsableIndex& index, Node* expression, ScanTuple& tuple,
                         SearchPlan& plan) {
  List* inputs = pg_call([&] {
    tuple.add_columns(expression);
    return inputs_of(expression);
  });
  List* pairs = NIL;
  ListCell* cell;
  foreach (cell, inputs) {
    auto* input = static_cast<Node*>(lfirst(cell));
    const int field = IsA(input, Var) ? index.value_column(input)->field : SearchPlan::kScoreInput;
    pg_call([&] {
      const int position = IsA(input, Var) ? tuple.position(input) : plan.column_count;
      pairs = lappend_int(lappend_int(pairs, position), field);
    });
  }
  pg_call([&] {
    plan.key_expressions = lappend(plan.key_expressions, expression);
    plan.key_inputs = lappend(plan.key_inputs, pairs);
  });
}

CustomScan* make_plan(PlannerInfo* root, RelOptInfo* rel, CustomPath* path, List* target_list,
                      List* clauses) {
  PathChoice choice = PathChoice::from_list(path->custom_private);
  // A join of partitions rewrites a parameterised path's clauses after the path is made.
  if (path->path.param_info != nullptr) {
    choice.pushdown = push_down_clauses(root, index_with_oid(rel, choice.index), clauses);
  }

  SearchPlan plan{.index = choice.index,
                  .filter = choice.pushdown.filter,
                  .values = choice.pushdown.values,
                  .recheck = choice.pushdown.recheck,
                  .score_fields = choice.scores.fields,
                  .keys = choice.order.keys};
  ScanTuple tuple(rel->relid, choice.scores);
  CustomScan* node = nullptr;
  pg_call([&] {
    node = makeNode(CustomScan);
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
    tuple.add_columns(plan.recheck);
    tuple.add_columns(plan.score_calls);
  });

  for (int i = 0; i < list_length(plan.keys); ++i) {
    const SortKey key = SortKey::from_list(static_cast<List*>(list_nth(plan.keys, i)));
    if (key.kind == SortKey::Kind::Expression) {
      plan_key_expression(index_with_oid(rel, choice.index),
                          static_cast<Node*>(list_nth(choice.order.expressions, i)), tuple, plan);
    }
  }

  node->scan.scanrelid = rel->relid;
  node->scan.plan.targetlist = target_list;
  node->flags = path->flags;
  node->custom_scan_tlist = tuple.entries();
  node->methods = &kSearchScanMethods;
  pg_call([&] {
    if (plan.keys != NIL) plan_first_batch(root, choice.matches_per_row, &plan);
    if (plan.keys != NIL && can_share_score_floor(root, rel, plan)) {
      plan.floor_id =
          static_cast<int>(linitial_node(PlaceHolderVar, choice.scores.placeholders)->phid);
    }
    plan.store_in(node);
  });
  return node;
}

Plan* plan_search_path(PlannerInfo* root, RelOptInfo* rel, CustomPath* path, List* target_list,
                       List* clauses, List* /*child_plans*/) {
  return &pg_entry([&] { return make_plan(root, rel, path, target_list, clauses); })->scan.plan;
}

}  // namespace

List* PathChoice::to_list() const {
  const int whole_matches = static_cast<int>(std::min(std::ceil(matches_per_row), 1e6));
  return list_make4(
      list_make2_int(static_cast<int>(index), whole_matches),
      list_make4(pushdown.filter, pushdown.values, pushdown.remaining, pushdown.recheck),
      list_make2(scores.placeholders, scores.fields), list_make2(order.keys, order.expressions));
}

PathChoice PathChoice::from_list(const List* list) {
  const auto part = [&](int group, int n) {
    return static_cast<List*>(list_nth(list_nth_node(List, list, group), n));
  };
  const auto* numbers = static_cast<const List*>(linitial(list));
  return {.index = static_cast<Oid>(linitial_int(numbers)),
          .pushdown = {.filter = part(1, 0),
                       .values = part(1, 1),
                       .remaining = part(1, 2),
                       .recheck = part(1, 3)},
          .scores = {.placeholders = part(2, 0), .fields = part(2, 1)},
          .order = {.keys = part(3, 0), .expressions = part(3, 1)},
          .matches_per_row = static_cast<double>(lsecond_int(numbers))};
}

const CustomPathMethods kSearchPathMethods = {.CustomName = kSearchScanName,
                                              .PlanCustomPath = plan_search_path};

}  // namespace winnow
