// Takes a query apart into clauses that top-k can bound and skip one by one.
#pragma once

#include <span>
#include <vector>

#include "text/search/query_scorer.hpp"
#include "text/search/top_k.hpp"

namespace winnow {

struct ClausePlan {
  std::vector<Clause> clauses;

  // No doc meets the conditions.
  bool is_empty = false;

  // Every doc that meets the conditions matches a clause.
  bool covers_conditions = false;

  // A condition that holds for every doc with all the required clauses and at least one clause, and
  // so needs no check of its own.
  const Query* implied_condition = nullptr;
};

// Every doc of interest matches each of `conditions`. The clauses add up to the query's score for
// those docs. For other docs they may add up to more. If it leaves the memory spent, the plan is
// incomplete.
ClausePlan plan_clauses(const ScoringContext& context, std::span<const Query* const> conditions);

}  // namespace winnow
