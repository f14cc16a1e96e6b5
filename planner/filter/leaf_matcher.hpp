// Recognises the single conditions that an index can answer.
#pragma once

#include <optional>

#include "executor/filter/filter_template.hpp"
#include "planner/filter/usable_index.hpp"

namespace winnow {

struct MatchedLeaf {
  TemplateLeaf leaf;      // but for `wanted` and `value`
  Expr* value = nullptr;  // null for IsNull
  bool negated = false;   // the expression is the opposite of the leaf
  bool may_be_inexact = false;
  bool may_lack_positions = false;  // for a phrase, which is another way to be inexact
  List* arguments = NIL;            // of the leaf's conversions
};

// Whether the first argument of extract() is known to name that field of a time. Plain C.
bool names_field(Node* unit, const char* field);

// It calls PostgreSQL freely and has no destructor, so it belongs inside pg_call().
class LeafMatcher {
 public:
  LeafMatcher(PlannerInfo* root, const UsableIndex& index) : root_(root), index_(index) {}

  // A boolean that a column stores, or that is the same for every row.
  std::optional<MatchedLeaf> match_boolean(Node* expression) const;

  // A search, an operator with or without ANY or ALL, IS DISTINCT FROM, or IS NULL.
  std::optional<MatchedLeaf> match_condition(Node* expression) const;

  // `left op right`, with the column on either side.
  std::optional<MatchedLeaf> match_operator(Oid op, Oid collation, Node* left, Node* right) const;

  // Whether the expression is the same for every row.
  bool is_value(Node* expression) const;

  // If it compares a column with itself, its result for every value.
  std::optional<bool> match_self_comparison(const OpExpr* comparison) const;

 private:
  std::optional<MatchedLeaf> match_column_operator(Oid op, Oid collation, Node* operand,
                                                   Node* value) const;
  std::optional<MatchedLeaf> match_converted_operator(Oid op, Oid collation, Node* operand,
                                                      Node* value) const;
  const IndexColumn* converted_column(Node* expression, MatchedLeaf* match) const;
  std::optional<MatchedLeaf> match_array_operator(const ScalarArrayOpExpr* expression) const;
  std::optional<MatchedLeaf> match_distinct(const OpExpr* expression) const;
  std::optional<MatchedLeaf> match_null_test(const NullTest* test) const;
  std::optional<MatchedLeaf> match_like(const OpExpr* expression) const;
  std::optional<MatchedLeaf> match_search(Node* expression) const;
  std::optional<MatchedLeaf> match_searches(const ScalarArrayOpExpr* expression) const;

  PlannerInfo* root_;
  const UsableIndex& index_;
};

}  // namespace winnow
