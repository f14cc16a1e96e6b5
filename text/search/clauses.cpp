#include "text/search/clauses.hpp"

#include <algorithm>
#include <tuple>

#include "text/query/query_shape.hpp"
#include "text/search/reading_bounds.hpp"

namespace winnow {
namespace {

using Node = WeightedQuery::Node;

// Whether a known Boolean holds for every doc with the required clauses that it comes apart into.
bool is_plain_conjunction(const Query& query) {
  check_recursion();
  if (query.kind != Query::Kind::Boolean) return true;
  return !query.must.empty() && query.min_should == 0 && query.must_not.empty() &&
         std::all_of(query.must.begin(), query.must.end(), is_plain_conjunction);
}

// So that a prefix, with its many terms, comes when the other words have left few docs.
std::vector<const Node*> narrowest_first(const std::vector<Node>& nodes,
                                         const ReadingBounds* bounds) {
  std::vector<const Node*> order;
  order.reserve(nodes.size());
  for (const Node& node : nodes) order.push_back(&node);
  std::ranges::stable_sort(order, {}, [bounds](const Node* node) {
    if (!is_typed_word(*node->query)) return std::tuple(false, false, 0.0);
    const Tiers::Used tiers = Tiers::used_by(*node->query);
    const ReadingBounds::Word* word = bounds != nullptr ? bounds->find(*node) : nullptr;
    if (word == nullptr) return std::tuple(true, tiers[Query::kCompletion], -double{node->weight});
    const bool may_be_wide =
        tiers[Query::kCompletion] && tiers[Query::kTypo] && word->nearest != Nearness::CommonTypo;
    return std::tuple(true, may_be_wide, static_cast<double>(word->docs));
  });
  return order;
}

class Planner {
 public:
  Planner(const ScoringContext& context, std::span<const Query* const> conditions)
      : context_(context), conditions_(conditions) {}

  ClausePlan plan() {
    const Node* root = &context_.query.root();
    while (condition_equal_to(*root) == nullptr && root->should.size() == 1 &&
           is_plain_disjunction(*root->query)) {
      root = root->should.data();
    }
    add(*root, false);
    if (is_plain_disjunction(*root->query) || is_plain_conjunction(*root->query)) {
      plan_.implied_condition = condition_equal_to(*root);
    }
    return std::move(plan_);
  }

 private:
  const Query* condition_equal_to(const Node& node) const {
    const auto found = std::find_if(conditions_.begin(), conditions_.end(),
                                    [&](const Query* query) { return *query == *node.query; });
    return found != conditions_.end() ? *found : nullptr;
  }

  // A Boolean gates its members' scores, so it comes apart only if it is `known` to hold, or if any
  // member makes it hold.
  void add(const Node& node, bool known) {
    check_recursion();
    if (plan_.is_empty) return;
    const Query& query = *node.query;
    known = known || condition_equal_to(node) != nullptr;

    if (query.kind == Query::Kind::Boolean && (known || is_plain_disjunction(query))) {
      if (known && query.min_should > 0) plan_.covers_conditions = true;
      for (const Node* child : narrowest_first(node.must, context_.bounds)) add(*child, true);
      for (const Node& child : node.should) add(child, false);
    } else if (ScorerPtr scorer = query_scorer(context_, node)) {
      if (known) context_.required.add(*scorer);
      plan_.clauses.push_back({std::move(scorer), known});
      plan_.covers_conditions |= known;
    } else {
      plan_.is_empty |= known;
    }
  }

  const ScoringContext& context_;
  std::span<const Query* const> conditions_;
  ClausePlan plan_;
};

}  // namespace

ClausePlan plan_clauses(const ScoringContext& context, std::span<const Query* const> conditions) {
  return Planner(context, conditions).plan();
}

}  // namespace winnow
