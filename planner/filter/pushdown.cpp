#include "planner/filter/pushdown.hpp"

#include "am/pg/expressions.hpp"
#include "planner/filter/conditionals.hpp"
#include "planner/filter/key_subplans.hpp"
#include "planner/filter/leaf_matcher.hpp"

extern "C" {
#include "miscadmin.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// A template for an expression. It passes at least the rows that are wanted.
struct Translation {
  List* node = NIL;
  bool complete = false;  // no part of the expression was left out
  bool may_be_inexact = false;
  bool is_settled_by_rows = true;
};

// Gathers the members of an AND or an OR.
class Members {
 public:
  explicit Members(bool is_and) : is_and_(is_and) {}

  void add(const Translation& member) {
    complete_ = complete_ && member.complete;
    may_be_inexact_ = may_be_inexact_ || member.may_be_inexact;
    is_settled_by_rows_ = is_settled_by_rows_ && member.is_settled_by_rows;
    if (member.node != NIL) {
      nodes_ = lappend(nodes_, member.node);
    } else if (!is_and_) {
      passes_all_ = true;
    }
  }

  Translation finish() const {
    if (passes_all_) return {};
    return {make_junction(is_and_, nodes_), complete_, may_be_inexact_, is_settled_by_rows_};
  }

 private:
  bool is_and_;
  List* nodes_ = NIL;
  bool complete_ = true;
  bool may_be_inexact_ = false;
  bool is_settled_by_rows_ = true;
  bool passes_all_ = false;
};

// It calls PostgreSQL freely and has no destructor, so it belongs inside pg_call().
class TemplateBuilder {
 public:
  TemplateBuilder(PlannerInfo* root, const UsableIndex& index)
      : root_(root), index_(index), matcher_(root, index) {}

  Translation translate(void* expression, Wanted wanted) {
    check_stack_depth();
    const int value_count = list_length(values_);
    const Translation result = translate_node(as_node(expression), wanted);
    if (result.node == NIL) values_ = list_truncate(values_, value_count);
    return result;
  }

  Pushdown finish(List* filter) const {
    Pushdown pushdown{
        .filter = filter, .values = values_, .has_guarded_values = has_guarded_values_};
    for_each_leaf(filter, [&](const TemplateLeaf& leaf) {
      if (leaf.kind != TemplateLeaf::Kind::Value) ++pushdown.condition_count;
      if (leaf.is_search()) ++pushdown.search_count;
    });
    return pushdown;
  }

 private:
  Translation translate_node(Node* expression, Wanted wanted) {
    if (const auto match = matcher_.match_boolean(expression)) return leaf(match, wanted);
    switch (nodeTag(expression)) {
      case T_BoolExpr: {
        const BoolExpr* logic = castNode(BoolExpr, expression);
        if (logic->boolop == NOT_EXPR) return translate(linitial(logic->args), wanted.negated());
        return junction(logic->boolop == AND_EXPR, logic->args, wanted);
      }
      case T_BooleanTest:
        return boolean_test(castNode(BooleanTest, expression), wanted.truth);
      case T_RowCompareExpr:
        return row_comparison(castNode(RowCompareExpr, expression), 0, wanted);
      case T_SubPlan:
      case T_AlternativeSubPlan: {
        const auto match = match_key_test(root_, index_, expression, &wanted);
        return leaf(match, wanted);
      }
      default:
        if (const auto match = matcher_.match_condition(expression)) return leaf(match, wanted);
        return conditional(expression, wanted);
    }
  }

  // With a part left out, little but the guards would remain.
  Translation conditional(Node* expression, Wanted wanted) {
    Expr* rewritten = without_conditional(matcher_, expression);
    const Translation result = rewritten != nullptr ? translate(rewritten, wanted) : Translation{};
    if (!result.complete) return {};
    has_guarded_values_ = true;
    return result;
  }

  // De Morgan's laws hold for three values, and whether NULL is wanted carries over unchanged.
  Translation junction(bool is_and, const List* arguments, Wanted wanted) {
    Members members(is_and == wanted.truth);
    for (int i = 0; i < list_length(arguments); ++i) {
      members.add(translate(list_nth(arguments, i), wanted));
    }
    return members.finish();
  }

  // Such a test is never NULL itself.
  Translation boolean_test(const BooleanTest* test, bool truth) {
    switch (test->booltesttype) {
      case IS_TRUE:
        return translate(test->arg, {truth, !truth});
      case IS_NOT_TRUE:
        return translate(test->arg, {!truth, truth});
      case IS_FALSE:
        return translate(test->arg, {!truth, !truth});
      case IS_NOT_FALSE:
        return translate(test->arg, {truth, truth});
      default: {
        const NullTestType type = test->booltesttype == IS_UNKNOWN ? IS_NULL : IS_NOT_NULL;
        return leaf(matcher_.match_condition(make_null_test(test->arg, type)), {truth, false});
      }
    }
  }

  // (a, b) < (x, y) is a <= x AND (a < x OR b < y), also where some are NULL. In this form the
  // first column's range prunes zones, and still narrows the scan when the next is not in the
  // index.
  Translation row_comparison(const RowCompareExpr* rows, int position, Wanted wanted) {
    check_stack_depth();
    std::optional<MatchedLeaf> pair = matcher_.match_operator(
        list_nth_oid(rows->opnos, position), list_nth_oid(rows->inputcollids, position),
        as_node(list_nth(rows->largs, position)), as_node(list_nth(rows->rargs, position)));
    if (!pair || position + 1 == list_length(rows->opnos)) return leaf(pair, wanted);

    const bool less = pair->leaf.strategy < Strategy::Equal;
    Members outer(wanted.truth);
    pair->leaf.strategy = less ? Strategy::LessOrEqual : Strategy::GreaterOrEqual;
    outer.add(leaf(pair, wanted));

    Members inner(!wanted.truth);
    pair->leaf.strategy = less ? Strategy::Less : Strategy::Greater;
    inner.add(leaf(pair, wanted));
    inner.add(row_comparison(rows, position + 1, wanted));
    outer.add(inner.finish());
    return outer.finish();
  }

  Translation leaf(std::optional<MatchedLeaf> match, Wanted wanted) {
    if (!match) return {};
    match->leaf.wanted = match->negated ? wanted.negated() : wanted;
    if (match->value != nullptr) {
      match->leaf.value = list_length(values_);
      values_ = list_concat(lappend(values_, match->value), match->arguments);
    }
    const bool may_be_inexact =
        (match->may_be_inexact || match->may_lack_positions) && !is_exact_constant(*match);
    return {to_list(match->leaf), true, may_be_inexact, !may_be_inexact || !match->may_be_inexact};
  }

  bool is_exact_constant(const MatchedLeaf& match) const {
    if (!IsA(match.value, Const)) return false;
    const Const* constant = castNode(Const, match.value);
    ConditionTranslator translator(*index_.columns);
    translator.translate(match.leaf.condition({constant->constvalue, constant->constisnull}),
                         match.leaf.wanted);
    return translator.exact();
  }

  PlannerInfo* root_;
  const UsableIndex& index_;
  LeafMatcher matcher_;
  List* values_ = NIL;
  bool has_guarded_values_ = false;
};

bool is_implied_by_predicate(const IndexOptInfo* index, const RestrictInfo* clause) {
  return index->indpred != NIL && list_member_ptr(index->rel->baserestrictinfo, clause) &&
         !list_member_ptr(index->indrestrictinfo, clause);
}

// Row-level security needs no more than one test here. A filter runs no user code on stored values
// and cannot raise, so it may go before any policy. Only a recheck runs an operator on a row; where
// that could leak, the clause keeps its place among the remaining ones instead.
Pushdown split_clauses(PlannerInfo* root, const UsableIndex& index, const List* clauses) {
  TemplateBuilder builder(root, index);
  List* nodes = NIL;
  List* pushed = NIL;
  List* narrowed = NIL;
  List* remaining = NIL;
  List* recheck = NIL;
  bool is_settled_by_rows = true;
  for (int i = 0; i < list_length(clauses); ++i) {
    auto* clause = list_nth_node(RestrictInfo, clauses, i);
    if (is_implied_by_predicate(index.info, clause)) continue;

    const Translation translation = builder.translate(clause->clause, Wanted{});
    if (translation.node != NIL) {
      // As in a gating Result, what does not depend on the row is tested first.
      nodes = clause->pseudoconstant ? lcons(translation.node, nodes)
                                     : lappend(nodes, translation.node);
    }
    if (translation.complete && (!translation.may_be_inexact ||
                                 restriction_is_securely_promotable(clause, index.info->rel))) {
      pushed = lappend(pushed, clause);
      if (translation.may_be_inexact) recheck = lappend(recheck, clause->clause);
      is_settled_by_rows = is_settled_by_rows && translation.is_settled_by_rows;
    } else {
      remaining = lappend(remaining, clause);
      if (translation.node != NIL) narrowed = lappend(narrowed, clause);
    }
  }

  Pushdown pushdown = builder.finish(make_junction(true, nodes));
  pushdown.pushed = pushed;
  pushdown.narrowed = narrowed;
  pushdown.remaining = remaining;
  pushdown.recheck = recheck;
  pushdown.is_settled_by_rows = is_settled_by_rows;
  return pushdown;
}

}  // namespace

Pushdown push_down_clauses(PlannerInfo* root, const UsableIndex& index, List* clauses) {
  return pg_call([&] { return split_clauses(root, index, clauses); });
}

std::optional<Pushdown> push_down_exactly(PlannerInfo* root, const UsableIndex& index,
                                          Expr* condition) {
  return pg_call([&]() -> std::optional<Pushdown> {
    TemplateBuilder builder(root, index);
    const Translation translation = builder.translate(condition, Wanted{});
    if (!translation.complete || !translation.is_settled_by_rows) return std::nullopt;
    return builder.finish(translation.node);
  });
}

}  // namespace winnow
