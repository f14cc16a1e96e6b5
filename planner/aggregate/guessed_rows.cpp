#include "planner/aggregate/guessed_rows.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/node_search.hpp"
#include "planner/aggregate/partitions.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/cost/search_selectivity.hpp"
#include "planner/cost/statistics_access.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
}

namespace winnow {
namespace {

// What people search for is seldom in fewer rows, even of a small table.
constexpr double kLikelyMatches = 100;

// A join can cost a look-up for each match. A generic plan should suit common words, since rare
// ones will have custom plans if those are cheaper.
constexpr Selectivity kCommonSearch = 0.02;

bool is_parameter(Node* node) { return IsA(node, Param); }

// The share of the narrowest filter, so that a B-tree keeps the lookup of a key. 0 if nothing is
// guessed.
Selectivity filtered_share(PlannerInfo* root, const RelOptInfo* table) {
  Selectivity share = 1;
  bool has_search = false;
  bool has_guess = false;
  for (int i = 0; i < list_length(table->baserestrictinfo); ++i) {
    auto* condition = list_nth_node(RestrictInfo, table->baserestrictinfo, i);
    const bool is_search = any_node(condition->clause, is_bound_search);
    const bool is_guess =
        any_node(condition->clause, is_parameter) ||
        (is_search && !may_read_statistics(root, table, as_node(condition->clause)));
    has_search = has_search || is_search;
    has_guess = has_guess || is_guess;
    if (!is_search || !is_guess) {
      share = std::min(share, clause_selectivity(root, as_node(condition), 0, JOIN_INNER, nullptr));
    }
  }
  return has_search && has_guess ? share : 0;
}

}  // namespace

double likely_rows(PlannerInfo* root, RelOptInfo* table) {
  const Selectivity share = table->rtekind == RTE_RELATION ? filtered_share(root, table) : 0;
  if (share == 0) return table->rows;
  double tuples = 0;
  all_partitions(root, table, create_empty_pathtarget(), [&](RelOptInfo* partition, PathTarget*) {
    tuples += partition->tuples;
    return true;
  });
  const bool is_generic_join =
      bms_membership(root->all_baserels) == BMS_MULTIPLE &&
      any_node(extract_actual_clauses(table->baserestrictinfo, false), is_parameter);
  const double matches =
      std::max(tuples * (is_generic_join ? kCommonSearch : kUnknownSearch), kLikelyMatches);
  return std::max(std::min(matches, tuples * share), table->rows);
}

Cost cost_of_guessed_rows(PlannerInfo* root, Relids tables) {
  // Each further row is fetched, and its partners are looked up.
  const Cost per_row = random_page_cost * bms_num_members(root->all_baserels);
  Cost charge = 0;
  for (int relid = -1; (relid = bms_next_member(tables, relid)) >= 0;) {
    RelOptInfo* table = root->simple_rel_array[relid];
    if (table != nullptr) charge += (likely_rows(root, table) - table->rows) * per_row;
  }
  return charge;
}

void charge_for_guessed_rows(PlannerInfo* root, RelOptInfo* output) {
  const Cost charge = cost_of_guessed_rows(root, root->all_baserels);
  for (int i = 0; i < list_length(output->pathlist); ++i) {
    auto* path = static_cast<Path*>(list_nth(output->pathlist, i));
    path->startup_cost += charge;
    path->total_cost += charge;
  }
}

}  // namespace winnow
