// A query together with the collection's statistics: everything that a score depends on.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "text/query/matcher.hpp"
#include "text/query/query.hpp"
#include "text/search/bm25.hpp"
#include "text/search/statistics.hpp"

namespace winnow {

// A doc scores the sum over the leaves that it matches, leaving out those under a Boolean that it
// does not match. A phrase weighs as its terms together. An expansion scores as its best term.
class WeightedQuery {
 public:
  struct Node {
    const Query* query;
    float boost;             // its own times its ancestors'
    float weight = 0;        // of a Term or Phrase; the most that any term of an expansion has
    std::vector<Node> must;  // parallel to the query's
    std::vector<Node> should;
  };

  // Copies the query. The statistics must outlive this, since expansions consult them as they go.
  WeightedQuery(Query query, Statistics& statistics);
  WeightedQuery(const WeightedQuery&) = delete;
  WeightedQuery& operator=(const WeightedQuery&) = delete;

  const Query& query() const { return query_; }
  const Node& root() const { return root_; }

  // Keeps the automata of the expansions, from segment to segment and from row to row.
  Matcher& matcher() const { return matcher_; }

  // For a Term or Phrase.
  Bm25 bm25(const Node& leaf) const;

  // For one term of an expansion. Each edit halves its weight, and a fuzzy match never counts as
  // rarer than the word that was typed, so an exact match outranks it.
  Bm25 bm25(const Node& expansion, std::string_view term, uint32_t edits) const;

  // At least the above, for a term known to be in `min_docs` docs, without a look at the
  // statistics.
  Bm25 bm25_bound(const Node& expansion, uint64_t min_docs, uint32_t edits) const;

 private:
  struct Field {
    FieldStatistics statistics;
    LengthPenalty penalty;
  };

  Node weigh(const Query& query, float outer_boost, double& total_weight);
  float leaf_weight(const Node& leaf);
  Bm25 bm25_of(const Node& expansion, uint64_t docs, uint32_t edits) const;
  double idf(uint16_t field, std::string_view term) const;
  float weight_of(const Node& leaf, double idf) const;

  Query query_;
  mutable Matcher matcher_{query_};
  Statistics* statistics_;
  std::map<uint16_t, Field> fields_;
  Node root_;
  double grid_;
};

}  // namespace winnow
