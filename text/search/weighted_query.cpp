#include "text/search/weighted_query.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "columnar/interrupts.hpp"
#include "text/query/query_shape.hpp"
#include "text/query/typed_word.hpp"

namespace winnow {
namespace {

using Node = WeightedQuery::Node;
using Kind = Query::Kind;

// Whatever the boosts, a weight, and the sum of millions of them, stays finite.
constexpr double kMaxWeight = 1e26;

// Of the weight of a word that a doc may lack, what its completions can have.
constexpr double kOptionalSpan = 0.25;

float capped(double weight) { return static_cast<float>(std::min(weight, kMaxWeight)); }

bool is_leaf(const Node& node) {
  const Kind kind = node.query->kind;
  return kind != Kind::Nothing && kind != Kind::Everything && kind != Kind::BestOf &&
         kind != Kind::Boolean;
}

template <class Visit>
void for_each_child(Node& node, Visit visit) {
  check_recursion();
  for (Node& child : node.must) visit(child);
  for (Node& child : node.should) visit(child);
}

// A typed word weighs as its exact reading, if it has one.
float weight_of_children(Node& node) {
  double sum = 0;
  float best = 0;
  float best_exact = 0;
  for_each_child(node, [&](const Node& child) {
    sum += child.weight;
    best = std::max(best, child.weight);
    if (child.query->tier == Query::kExact) best_exact = std::max(best_exact, child.weight);
  });
  if (node.query->kind == Kind::Boolean) return capped(sum);
  return best_exact > 0 ? best_exact : best;
}

void scale(Node& node, double factor) {
  node.boost = capped(node.boost * factor);
  node.weight = capped(node.weight * factor);
  for_each_child(node, [&](Node& child) { scale(child, factor); });
}

// Otherwise the rarest way to say a thing would win.
void blend_synonyms(Node& node) {
  float least = HUGE_VALF;
  for (const Node& synonym : node.should) least = std::min(least, synonym.weight);
  for (Node& synonym : node.should) {
    if (synonym.weight > least) scale(synonym, double{least} / synonym.weight);
    if (is_leaf(synonym)) synonym.weight = least;  // to the last bit
  }
}

// The lighter words of a long text blur its subject, and their postings are the longest. A word in
// one doc is probably the text's own, so it stays without taking another's place.
void keep_weightiest(Node& like_text, Statistics& statistics) {
  constexpr size_t kScoredWords = 25;
  std::vector<Node*> words;
  for (Node& word : like_text.should) {
    if (statistics.doc_frequency(word.query->field, word.query->text) > 1) words.push_back(&word);
  }
  std::ranges::stable_sort(words, std::greater(), &Node::weight);
  for (size_t i = kScoredWords; i < words.size(); ++i) scale(*words[i], 0);
}

// Those that every doc with a score has, and those that only add to such words.
void list_required_words(const Node& node, std::vector<const Node*>& words) {
  check_recursion();
  if (is_typed_word(*node.query) && node.weight > 0) words.push_back(&node);
  if (node.query->kind != Kind::Boolean) return;
  for (const Node& child : node.must) list_required_words(child, words);
  if (node.query->min_should > 0 && node.should.size() > 1) return;
  for (const Node& child : node.should) list_required_words(child, words);
}

}  // namespace

// The required words share their tiers, which lie so far apart that no frequency of one word makes
// up for a typo in another.
WeightedQuery::WeightedQuery(Query query, Statistics& statistics)
    : query_(std::move(query)), statistics_(&statistics) {
  root_ = weigh(query_, 1);
  list_required_words(root_, required_words_);
  if (!required_words_.empty()) {
    Tiers::Used used;
    float lightest = root_.weight;
    for (const Node* word : required_words_) {
      used |= Tiers::used_by(*word->query);
      lightest = std::min(lightest, word->weight);
    }
    tiers_.emplace_back(used, root_.weight, root_.weight - lightest);
    std::ranges::sort(required_words_);
  }
  place(root_, 0);
  int exponent = 0;
  std::frexp(total_weight_, &exponent);
  grid_ = std::ldexp(1.0, exponent + 1);
  finish(root_, 0);
}

Node WeightedQuery::weigh(const Query& query, float outer_boost) {
  check_recursion();
  check_interrupts();
  Node node{&query, capped(static_cast<double>(outer_boost) * query.boost)};
  node.must.reserve(query.must.size());
  node.should.reserve(query.should.size());
  for (const Query& child : query.must) node.must.push_back(weigh(child, node.boost));
  for (const Query& child : query.should) node.should.push_back(weigh(child, node.boost));
  if (query.relation == Query::Relation::Synonyms) blend_synonyms(node);
  if (query.relation == Query::Relation::LikeText) keep_weightiest(node, *statistics_);
  node.weight = is_leaf(node) ? leaf_weight(node) : weight_of_children(node);
  return node;
}

float WeightedQuery::leaf_weight(const Node& leaf) {
  const Query& query = *leaf.query;
  if (!fields_.contains(query.field)) {
    const FieldStatistics statistics = statistics_->field(query.field);
    fields_.emplace(query.field, Field{statistics, LengthPenalty(statistics)});
  }
  if (query.kind == Kind::Term) return weight_of(leaf, idf(query.field, query.text));
  if (is_expansion(query)) {
    return weight_of(leaf, inverse_doc_frequency(fields_.at(query.field).statistics.docs, 0));
  }
  double sum = 0;
  for (const PhraseTerm& word : query.phrase) sum += idf(query.field, word.term);
  return weight_of(leaf, sum);
}

// A BestOf hands its lift on to its members.
void WeightedQuery::place(Node& node, double lift) {
  if (is_typed_word(*node.query) && node.weight > 0) {
    const bool is_required = std::ranges::binary_search(required_words_, &node);
    if (!is_required)
      tiers_.emplace_back(Tiers::used_by(*node.query), node.weight * kOptionalSpan, 0);
    place_readings(node, is_required ? tiers_.front() : tiers_.back(), lift);
  } else if (node.query->kind == Kind::BestOf) {
    for_each_child(node, [&](Node& child) { place(child, lift); });
  } else {
    node.lift = node.boost > 0 ? lift : 0;
    node.most = node.lift + (is_leaf(node) ? node.weight : 0);
    total_weight_ += node.most;
    for_each_child(node, [&](Node& child) { place(child, 0); });
  }
  const bool adds_up = node.query->kind == Kind::Boolean;
  for_each_child(node, [&](const Node& child) {
    node.most = adds_up ? node.most + child.most : std::max(node.most, child.most);
  });
}

void WeightedQuery::place_readings(Node& word, const Tiers& tiers, double lift) {
  float top_boost = 0;
  for (const Node& reading : word.should) top_boost = std::max(top_boost, reading.boost);
  for (Node& reading : word.should) {
    const size_t tier = Tiers::of(*reading.query, 0);
    const float share = reading.boost / top_boost;
    if (tier == Query::kExact || !(reading.weight > 0)) {
      place(reading, lift + tiers.lifts[tier]);
    } else if (is_leaf(reading)) {
      reading.tiers = &tiers;
      reading.share = share;
      reading.lift = lift;
      reading.most = lift + tiers.lifts[tier] + tiers.spans[tier] * share;
      total_weight_ += reading.most;
    } else {
      // Half of the range is left for the lifts of typed words within.
      scale(reading, tiers.spans[tier] * share / 2 / reading.weight);
      place(reading, lift + tiers.lifts[tier]);
    }
  }
}

void WeightedQuery::finish(Node& node, double rest) {
  node.lift = on_grid(node.lift);
  node.rest = rest;
  const bool adds_up = node.query->kind == Kind::Boolean;
  for_each_child(
      node, [&](Node& child) { finish(child, adds_up ? rest + (node.most - child.most) : rest); });
}

double WeightedQuery::idf(uint16_t field, std::string_view term) const {
  return inverse_doc_frequency(fields_.at(field).statistics.docs,
                               statistics_->doc_frequency(field, term));
}

float WeightedQuery::weight_of(const Node& leaf, double idf) const {
  return capped(leaf.boost * idf * (fields_.at(leaf.query->field).statistics.k1 + 1.0));
}

Bm25 WeightedQuery::bm25(const Node& leaf) const {
  const Query& query = *leaf.query;
  if (leaf.tiers == nullptr)
    return {&fields_.at(query.field).penalty, leaf.weight, grid_, leaf.lift};
  return bm25(leaf, query.phrase.empty() ? query.text : query.phrase.back().term, 0);
}

// A term may be looked up later than its prefix was, but must keep to the bound from then.
Bm25 WeightedQuery::bm25(const Node& leaf, std::string_view term, uint32_t edits) const {
  if (leaf.tiers == nullptr && !is_expansion(*leaf.query)) return bm25(leaf);
  uint64_t docs = statistics_->doc_frequency(leaf.query->field, term);
  if (leaf.tiers == nullptr) return plain_bm25(leaf, docs);
  if (const CommonCompletions* common = completions(leaf, edits)) {
    docs = std::min(docs, common->most_docs(term));
  }
  return tiered_bm25(leaf, docs, edits);
}

Bm25 WeightedQuery::bm25_bound(const Node& expansion, std::string_view term, uint64_t min_docs,
                               uint32_t edits) const {
  if (expansion.tiers == nullptr) {
    const bool all_count = fields_.at(expansion.query->field).statistics.counts_every_doc;
    return plain_bm25(expansion, all_count ? min_docs : 0);
  }
  const CommonCompletions* common = completions(expansion, edits);
  return tiered_bm25(expansion, common != nullptr ? common->most_docs(term) : UINT64_MAX, edits);
}

Bm25 WeightedQuery::plain_bm25(const Node& expansion, uint64_t docs) const {
  const Field& field = fields_.at(expansion.query->field);
  const float own = weight_of(expansion, inverse_doc_frequency(field.statistics.docs, docs));
  return {&field.penalty, std::min(own, expansion.weight), grid_, expansion.lift};
}

// The range has a step for each doubling of the term's docs, and BM25 fills one step.
Bm25 WeightedQuery::tiered_bm25(const Node& reading, uint64_t docs, uint32_t edits) const {
  const Field& field = fields_.at(reading.query->field);
  const auto doublings = [&](uint64_t count) {
    return std::log2(
        static_cast<double>(std::max<uint64_t>(std::min(count, field.statistics.docs), 1)));
  };
  const size_t tier = Tiers::of(*reading.query, edits);
  const double step = reading.tiers->spans[tier] * reading.share / (doublings(UINT64_MAX) + 2);
  return {&field.penalty, static_cast<float>(step), grid_,
          on_grid(reading.lift + reading.tiers->lifts[tier] + step * doublings(docs))};
}

double WeightedQuery::most_for(const Node& reading, uint64_t docs, uint32_t edits) const {
  return tiered_bm25(reading, docs, edits).score_of_ratio(0);
}

const CommonCompletions* WeightedQuery::completions(const Node& leaf, uint32_t edits) const {
  const Query& query = *leaf.query;
  if (leaf.tiers == nullptr || edits > 1) return nullptr;
  if (query.kind != Kind::Prefix && query.kind != Kind::Fuzzy) return nullptr;
  if (query.text.size() > kMinKeptBytes / 2) return nullptr;  // only rows may tell what matches
  auto known = completions_.find(&leaf);
  if (known == completions_.end()) {
    known =
        completions_.emplace(&leaf, statistics_->completions(query.field, within_one_edit(query)))
            .first;
  }
  return &known->second;
}

}  // namespace winnow
