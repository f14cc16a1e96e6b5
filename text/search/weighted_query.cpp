#include "text/search/weighted_query.hpp"

#include <algorithm>
#include <cmath>

#include "columnar/interrupts.hpp"

namespace winnow {
namespace {

// Whatever the boosts, a weight, and the sum of millions of them, stays finite.
constexpr double kMaxWeight = 1e30;

float capped(double weight) { return static_cast<float>(std::min(weight, kMaxWeight)); }

double edit_discount(uint32_t edits) { return std::ldexp(1.0, -static_cast<int>(edits)); }

// Terms that stand beside a fuzzy word are guesses at it, and count as no rarer than it either.
void cap_other_forms(std::vector<WeightedQuery::Node>& forms) {
  if (forms.empty() || forms[0].query->kind != Query::Kind::Fuzzy) return;
  for (WeightedQuery::Node& form : forms) {
    if (form.query->kind != Query::Kind::Term) continue;
    form.weight = std::min(form.weight, forms[0].weight * form.query->boost);
  }
}

}  // namespace

WeightedQuery::WeightedQuery(Query query, Statistics& statistics)
    : query_(std::move(query)), statistics_(&statistics) {
  double total_weight = 0;
  root_ = weigh(query_, 1, total_weight);
  int exponent = 0;
  std::frexp(total_weight, &exponent);
  grid_ = std::ldexp(1.0, exponent + 1);
}

WeightedQuery::Node WeightedQuery::weigh(const Query& query, float outer_boost,
                                         double& total_weight) {
  check_recursion();
  check_interrupts();
  Node node{&query, capped(static_cast<double>(outer_boost) * query.boost)};
  node.must.reserve(query.must.size());
  node.should.reserve(query.should.size());
  for (const Query& child : query.must) node.must.push_back(weigh(child, node.boost, total_weight));
  for (const Query& child : query.should) {
    node.should.push_back(weigh(child, node.boost, total_weight));
  }
  if (query.kind == Query::Kind::BestOf) cap_other_forms(node.should);
  node.weight = leaf_weight(node);
  total_weight += node.weight;
  return node;
}

float WeightedQuery::leaf_weight(const Node& leaf) {
  using enum Query::Kind;
  const Query& query = *leaf.query;
  if (query.kind == Nothing || query.kind == Everything || query.kind == BestOf ||
      query.kind == Boolean) {
    return 0;
  }

  if (!fields_.contains(query.field)) {
    const FieldStatistics statistics = statistics_->field(query.field);
    fields_.emplace(query.field, Field{statistics, LengthPenalty(statistics)});
  }
  if (query.kind == Term || query.kind == Fuzzy)
    return weight_of(leaf, idf(query.field, query.text));
  if (query.kind != Phrase) {
    return weight_of(leaf, inverse_doc_frequency(fields_.at(query.field).statistics.docs, 0));
  }
  double sum = 0;
  for (const PhraseTerm& word : query.phrase) sum += idf(query.field, word.term);
  return weight_of(leaf, sum);
}

double WeightedQuery::idf(uint16_t field, std::string_view term) const {
  return inverse_doc_frequency(fields_.at(field).statistics.docs,
                               statistics_->doc_frequency(field, term));
}

float WeightedQuery::weight_of(const Node& leaf, double idf) const {
  return capped(leaf.boost * idf * (fields_.at(leaf.query->field).statistics.k1 + 1.0));
}

Bm25 WeightedQuery::bm25(const Node& leaf) const {
  return {&fields_.at(leaf.query->field).penalty, leaf.weight, grid_};
}

Bm25 WeightedQuery::bm25(const Node& expansion, std::string_view term, uint32_t edits) const {
  return bm25_of(expansion, statistics_->doc_frequency(expansion.query->field, term), edits);
}

Bm25 WeightedQuery::bm25_bound(const Node& expansion, uint64_t min_docs, uint32_t edits) const {
  const bool all_count = fields_.at(expansion.query->field).statistics.counts_every_doc;
  return bm25_of(expansion, all_count ? min_docs : 0, edits);
}

Bm25 WeightedQuery::bm25_of(const Node& expansion, uint64_t docs, uint32_t edits) const {
  const Field& field = fields_.at(expansion.query->field);
  const float own = weight_of(expansion, inverse_doc_frequency(field.statistics.docs, docs));
  return {&field.penalty, capped(std::min(own, expansion.weight) * edit_discount(edits)), grid_};
}

}  // namespace winnow
