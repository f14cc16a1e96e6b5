#include "planner/cost/search_selectivity.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "planner/cost/index_share.hpp"
#include "planner/cost/statistics_access.hpp"
#include "planner/filter/leaf_matcher.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
}

namespace winnow {
namespace {

constexpr double kMostUnknownMatches = 1000;

constexpr size_t kSampledSegments = 3;

std::optional<Selectivity> ask_index(PlannerInfo* root, const UsableIndex& index, Expr* search) {
  const std::optional<MatchedLeaf> match =
      pg_call([&] { return LeafMatcher(root, index).match_condition(as_node(search)); });
  if (!match) return std::nullopt;

  const Const* query = castNode(Const, match->value);
  ConditionTranslator translator(*index.columns);
  const Filter filter =
      translator.translate(match->leaf.condition({query->constvalue, false}), Wanted{});
  return share_of_docs(index, filter, kSampledSegments);
}

// The one relation whose columns are searched, or null.
RelOptInfo* searched_relation(PlannerInfo* root, Node* columns) {
  int relation = 0;
  if (!bms_get_singleton_member(pull_varnos(root, columns), &relation)) return nullptr;
  return relation < root->simple_rel_array_size ? root->simple_rel_array[relation] : nullptr;
}

// The rows that the statement wants, if it is a LIMIT on one table, and otherwise 0. No join then
// depends on the estimate, and any estimate leads to the same scan.
double page_rows(PlannerInfo* root) {
  const bool is_page = root->query_level == 1 && root->tuple_fraction >= 1 &&
                       bms_membership(root->all_baserels) == BMS_SINGLETON;
  return is_page ? root->tuple_fraction : 0;
}

Selectivity unknown_search(PlannerInfo* root, const RelOptInfo* rel) {
  const double matches = std::max(kMostUnknownMatches, page_rows(root) * 10);
  return page_rows(root) > 0 && rel->tuples * kUnknownSearch > matches ? matches / rel->tuples
                                                                       : kUnknownSearch;
}

// PostgreSQL plans a prepared statement anew for as long as that looks cheaper than its generic
// plan, as it would for ever with words too rare to fill a page. So they count as filling two.
Selectivity least_share(PlannerInfo* root, const RelOptInfo* rel) {
  if (root->glob->boundParams == nullptr || rel->tuples <= 0) return 0;
  return std::min(2 * page_rows(root) / rel->tuples, unknown_search(root, rel));
}

}  // namespace

Selectivity search_selectivity(PlannerInfo* root, Oid op, List* arguments) {
  if (root == nullptr || list_length(arguments) != 2) return kUnknownSearch;
  Node* columns = as_node(linitial(arguments));
  Node* query =
      pg_call([&] { return estimate_expression_value(root, as_node(lsecond(arguments))); });
  if (IsA(query, Const) && castNode(Const, query)->constisnull) return 0;

  RelOptInfo* rel = pg_call([&] { return searched_relation(root, columns); });
  if (rel == nullptr) return kUnknownSearch;
  if (!IsA(query, Const) || !pg_call([&] { return may_read_statistics(root, rel, columns); })) {
    return unknown_search(root, rel);
  }
  Expr* search = pg_call([&] {
    return make_opclause(op, BOOLOID, false, as_expr(columns), as_expr(query), InvalidOid,
                         InvalidOid);
  });
  for (const UsableIndex& index : usable_indexes(rel)) {
    if (const std::optional<Selectivity> share = ask_index(root, index, search)) {
      return std::max(*share, least_share(root, rel));
    }
  }
  return kUnknownSearch;
}

}  // namespace winnow
