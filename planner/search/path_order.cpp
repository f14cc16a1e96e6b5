#include "planner/search/path_order.hpp"

#include <optional>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "am/pg/versions.hpp"
#include "executor/score/score_call.hpp"
#include "planner/search/formulas.hpp"

extern "C" {
#include "access/stratnum.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/fmgroids.h"
#include "utils/typcache.h"
}

namespace winnow {
namespace {

// Looks through widening and negation, which keep distinct floats distinct.
Node* without_negation(Node* expression, bool* is_negated) {
  for (;;) {
    if (IsA(expression, FuncExpr) && castNode(FuncExpr, expression)->funcid == F_FLOAT8_FLOAT4) {
      expression = as_node(linitial(castNode(FuncExpr, expression)->args));
      continue;
    }
    if (!IsA(expression, OpExpr)) return expression;
    const OpExpr* call = castNode(OpExpr, expression);
    if (call->opfuncid != F_FLOAT4UM && call->opfuncid != F_FLOAT8UM) return expression;
    *is_negated = !*is_negated;
    expression = as_node(linitial(call->args));
  }
}

class OrderMatcher {
 public:
  OrderMatcher(const UsableIndex& index, const SuppliedScores& scores)
      : index_(index), scores_(scores) {}

  std::optional<SortKey> match(const PathKey* pathkey, Node* expression);

  // The position of the score that the keys use, or -1.
  int score() const { return score_; }

 private:
  bool use_score(Node* node);
  bool can_compute(Node* expression);

  const UsableIndex& index_;
  const SuppliedScores& scores_;
  int score_ = -1;
};

std::optional<SortKey> OrderMatcher::match(const PathKey* pathkey, Node* expression) {
  SortKey key{.descending = WINNOW_PATHKEY_DESCENDS(pathkey),
              .nulls_first = pathkey->pk_nulls_first,
              .collation = pathkey->pk_eclass->ec_collation};

  if (const IndexColumn* column = index_.value_column(expression); has_one_value(column)) {
    if (!pg_call([&] { return sorts_by_default(pathkey, column->codec.base_type()); }))
      return std::nullopt;
    key.kind = SortKey::Kind::Field;
    key.field = column->field;
    return key;
  }

  const Oid type = pg_call([&] { return exprType(expression); });
  if (!pg_call([&] { return sorts_by_default(pathkey, type); })) return std::nullopt;
  if (bool is_negated = false; use_score(without_negation(expression, &is_negated))) {
    if (is_negated) key.nulls_first = key.descending = !key.descending;
    return key;
  }

  const std::optional<Codec> codec = Codec::for_type(type, -1);
  if (!codec || !(codec->traits().has_integers() || codec->type() == ValueType::Numeric) ||
      !can_compute(expression)) {
    return std::nullopt;
  }
  key.kind = SortKey::Kind::Expression;
  return key;
}

bool OrderMatcher::use_score(Node* node) {
  const int position = scores_.find(node);
  if (position < 0 || (score_ >= 0 && position != score_)) return false;
  score_ = position;
  return true;
}

bool OrderMatcher::can_compute(Node* expression) {
  List* inputs = pg_call([&] {
    const bool is_plain = !contain_subplans(expression) && !expression_returns_set(expression) &&
                          !contain_agg_clause(expression) && !contain_window_function(expression);
    return is_plain ? inputs_of(expression) : NIL;
  });
  ListCell* cell;
  foreach (cell, inputs) {
    Node* input = as_node(lfirst(cell));
    if (!(IsA(input, Var) ? has_one_value(index_.value_column(input)) : use_score(input)))
      return false;
  }
  return inputs != NIL;
}

// The expression of the relation that a path key sorts by, or null.
Node* sorted_expression(PlannerInfo* root, RelOptInfo* rel, const PathKey* pathkey) {
  if (pathkey->pk_eclass->ec_has_volatile) return nullptr;
  const EquivalenceMember* member = find_computable_ec_member(
      root, pathkey->pk_eclass, rel->reltarget->exprs, rel->relids, false);
  if (member == nullptr) return nullptr;
  // A score's placeholder is the same node in a partition as in its parent.
  Relids own = bms_union(rel->relids, rel->top_parent_relids);
  return bms_is_subset(member->em_relids, own) ? as_node(member->em_expr) : nullptr;
}

}  // namespace

PathOrder order_from_index(PlannerInfo* root, const UsableIndex& index, SuppliedScores& scores,
                           bool decides_rows) {
  PathOrder order{.decides_rows = decides_rows};
  OrderMatcher matcher(index, scores);
  int score = -1;
  ListCell* cell;
  foreach (cell, root->query_pathkeys) {
    auto* pathkey = lfirst_node(PathKey, cell);
    Node* expression = pg_call([&] { return sorted_expression(root, index.info->rel, pathkey); });
    if (expression == nullptr) break;
    const std::optional<SortKey> key = matcher.match(pathkey, expression);
    if (!key) break;
    if (key->kind == SortKey::Kind::Expression) {
      const bool is_first = order.keys.empty();
      if (is_first) {
        Node* used = matcher.score() < 0 ? nullptr : items_of(scores.placeholders)[matcher.score()];
        order.formula = pg_call([&] { return key_formula(index, used, expression); });
      }
      const bool can_defer_errors =
          is_first && order.formula &&
          (matcher.score() >= 0 || !is_merged_below_a_join(root, index.info->rel));
      if (!decides_rows && !can_defer_errors) break;
    }
    score = matcher.score();
    pg_call([&] {
      order.pathkeys = lappend(order.pathkeys, pathkey);
      SortKey* keys = order.keys.data();
      if (keys == nullptr) keys = palloc_array(SortKey, list_length(root->query_pathkeys));
      order.keys = {keys, order.keys.size() + 1};
      order.keys.back() = *key;
      order.expressions = lappend(order.expressions, expression);
    });
  }
  order.uses_score = score >= 0;
  if (order.uses_score) scores.move_to_front(score);
  return order;
}

bool has_one_value(const IndexColumn* column) {
  return column != nullptr && column->codec.traits().has_column;
}

bool sorts_by_default(const PathKey* pathkey, Oid type) {
  return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf == pathkey->pk_opfamily;
}

bool is_merged_below_a_join(const PlannerInfo* root, const RelOptInfo* rel) {
  return IS_OTHER_REL(rel) && bms_membership(root->all_baserels) != BMS_SINGLETON;
}

// PostgreSQL keeps this projection because the table's target has a placeholder, the score.
void drop_merge_keys(PlannerInfo* root, RelOptInfo* table) {
  if (root->placeholder_list == NIL || root->query_pathkeys == NIL || IS_OTHER_REL(table) ||
      bms_membership(root->all_baserels) == BMS_SINGLETON) {
    return;
  }
  auto* first = linitial_node(PathKey, root->query_pathkeys);
  Node* key = sorted_expression(root, table, first);
  const auto is_score = [](Node* node) { return ScoreCall::in_placeholder(node) != nullptr; };
  if (key == nullptr || is_score(key) || !any_node(key, is_score)) return;
  for (Path*& path : items_of<Path>(table->pathlist)) {
    if (path->pathkeys != NIL && linitial(path->pathkeys) == first) {
      path = &create_projection_path(root, table, path, table->reltarget)->path;
    }
  }
}

Node* for_partition(PlannerInfo* root, Index relid, Node* expression) {
  AppendRelInfo* link = root->append_rel_array == nullptr ? nullptr : root->append_rel_array[relid];
  if (link == nullptr) return expression;
  return adjust_appendrel_attrs(root, for_partition(root, link->parent_relid, expression), 1,
                                &link);
}

List* inputs_of(Node* expression) {
  return list_concat_unique(NIL, pull_var_clause(expression, PVC_INCLUDE_PLACEHOLDERS));
}

}  // namespace winnow
