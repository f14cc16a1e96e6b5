// A query together with the collection's statistics: everything that a score depends on.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "text/query/matcher.hpp"
#include "text/query/query.hpp"
#include "text/search/bm25.hpp"
#include "text/search/statistics.hpp"
#include "text/search/tiers.hpp"

namespace winnow {

// A doc scores the sum over the leaves that it matches, leaving out those under a Boolean that it
// does not match. A phrase weighs as its terms together. An expansion scores as its best term.
class WeightedQuery {
 public:
  struct Node {
    const Query* query;
    float boost;       // its own times its ancestors'
    float weight = 0;  // in plain BM25: of a leaf, or the most that its leaves add up to
    double lift = 0;   // what a leaf or a Boolean scores just for matching
    double most = 0;   // no doc gets more from it
    double rest = 0;   // nor more than this from the rest of the query, along with it
    const Tiers* tiers = nullptr;  // for a leaf that is not the exact reading of its typed word
    float share = 0;               // of its tier's range, for a lesser column has less
    std::vector<Node> must;        // parallel to the query's
    std::vector<Node> should;

    // Whether a doc that gets `score` from it can come to `min_score`.
    bool can_reach(double score, double min_score) const {
      return (score + rest) * kRoundingSlack >= min_score;
    }
  };

  // Copies the query. The statistics must outlive this, since expansions consult them as they go.
  WeightedQuery(Query query, Statistics& statistics);
  WeightedQuery(const WeightedQuery&) = delete;
  WeightedQuery& operator=(const WeightedQuery&) = delete;

  const Query& query() const { return query_; }
  const Node& root() const { return root_; }
  Statistics& statistics() const { return *statistics_; }

  // Keeps the automata of the expansions, from segment to segment and from row to row.
  Matcher& matcher() const { return matcher_; }

  // For a Term or a whole Phrase.
  Bm25 bm25(const Node& leaf) const;

  // For one term of an expansion, or as the last of a phrase.
  Bm25 bm25(const Node& leaf, std::string_view term, uint32_t edits) const;

  // At least the above, without a look-up of the term, which some segment has in `min_docs` docs.
  Bm25 bm25_bound(const Node& expansion, std::string_view term, uint64_t min_docs,
                  uint32_t edits) const;

  // The most that a reading of a typed word gets from a term in so many docs.
  double most_for(const Node& reading, uint64_t docs, uint32_t edits = 0) const;

  // Null unless the leaf is a Prefix or a Fuzzy of a typed word, and its terms take no more edits.
  const CommonCompletions* completions(const Node& leaf, uint32_t edits = 0) const;

  // The typed words that every doc with a score has, and those that only add to such words.
  std::span<const Node* const> required_words() const { return required_words_; }

  // Whether those know of every term in the segments that are searched.
  bool completions_are_whole(const Node& leaf) const {
    return fields_.at(leaf.query->field).statistics.counts_every_doc;
  }

  static constexpr double kRoundingSlack = 1 + 1e-6;

 private:
  struct Field {
    FieldStatistics statistics;
    LengthPenalty penalty;
  };

  Node weigh(const Query& query, float outer_boost);
  float leaf_weight(const Node& leaf);
  void place(Node& node, double lift);
  void place_readings(Node& word, const Tiers& tiers, double lift);
  void finish(Node& node, double rest);
  Bm25 tiered_bm25(const Node& reading, uint64_t docs, uint32_t edits) const;
  Bm25 plain_bm25(const Node& expansion, uint64_t docs) const;
  double on_grid(double score) const { return (score + grid_) - grid_; }
  double idf(uint16_t field, std::string_view term) const;
  float weight_of(const Node& leaf, double idf) const;

  Query query_;
  mutable Matcher matcher_{query_};
  Statistics* statistics_;
  std::map<uint16_t, Field> fields_;
  Node root_;
  std::vector<const Node*> required_words_;
  std::deque<Tiers> tiers_;  // the first are those of the required words
  mutable std::map<const Node*, CommonCompletions> completions_;
  double total_weight_ = 0;
  double grid_ = 0;
};

}  // namespace winnow
