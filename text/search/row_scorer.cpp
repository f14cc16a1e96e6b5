#include "text/search/row_scorer.hpp"

#include <algorithm>

#include "text/index/norm.hpp"
#include "text/query/matcher.hpp"
#include "text/query/phrase.hpp"
#include "text/search/scorer.hpp"

namespace winnow {
namespace {

using Node = WeightedQuery::Node;

class RowScorer {
 public:
  RowScorer(const WeightedQuery& query, std::span<const AnalyzedText> fields)
      : query_(query), fields_(fields) {}

  double score(const Node& node) const {
    check_recursion();
    check_interrupts();
    switch (node.query->kind) {
      case Query::Kind::Nothing:
        return kNoMatch;
      case Query::Kind::Everything:
        return node.lift;
      case Query::Kind::Term:
        return score_leaf(node, text(node).positions(node.query->text).size());
      case Query::Kind::Phrase:
        return score_phrase(node);
      case Query::Kind::BestOf:
        return score_best_of(node);
      case Query::Kind::Boolean:
        return score_boolean(node);
      default:
        return score_expansion(node);
    }
  }

 private:
  const AnalyzedText& text(const Node& leaf) const { return fields_[leaf.query->field]; }
  uint8_t norm(const Node& leaf) const { return norm_of_length(text(leaf).length()); }

  double score_leaf(const Node& leaf, uint32_t frequency) const {
    return frequency > 0 ? query_.bm25(leaf).score(frequency, norm(leaf)) : kNoMatch;
  }

  double score_phrase(const Node& leaf) const {
    const Query& phrase = *leaf.query;
    double best = kNoMatch;
    for_each_reading(phrase, text(leaf), [&](std::string_view last, auto positions) {
      const uint32_t frequency = phrase_frequency(positions, phrase.phrase, phrase.distance);
      if (frequency == 0) return;
      best = std::max(best, query_.bm25(leaf, last, 0).score(frequency, norm(leaf)));
    });
    return best;
  }

  double score_expansion(const Node& leaf) const {
    const std::shared_ptr<Expansion> expansion = query_.matcher().expansion(*leaf.query);
    const AnalyzedText& row = text(leaf);
    double best = kNoMatch;
    for (uint32_t i = 0; i < row.term_count(); ++i) {
      check_interrupts();
      if (const std::optional<uint32_t> edits = expansion->match(row, i)) {
        const Bm25 bm25 = query_.bm25(leaf, row.term_at(i), *edits);
        best = std::max(best, bm25.score(row.positions_at(i).size(), norm(leaf)));
      }
    }
    return best;
  }

  double score_best_of(const Node& node) const {
    double best = kNoMatch;
    for (const Node& child : node.should) best = std::max(best, score(child));
    return best;
  }

  double score_boolean(const Node& node) const {
    double sum = node.lift;
    for (const Node& child : node.must) {
      const double part = score(child);
      if (part == kNoMatch) return kNoMatch;
      sum += part;
    }
    uint32_t matched = 0;
    for (const Node& child : node.should) {
      const double part = score(child);
      if (part == kNoMatch) continue;
      sum += part;
      ++matched;
    }
    if (matched < node.query->min_should) return kNoMatch;
    for (const Query& excluded : node.query->must_not) {
      if (query_.matcher().matches(excluded, fields_)) return kNoMatch;
    }
    return sum;
  }

  const WeightedQuery& query_;
  std::span<const AnalyzedText> fields_;
};

}  // namespace

float score_row(const WeightedQuery& query, std::span<const AnalyzedText> fields) {
  return static_cast<float>(std::max(RowScorer(query, fields).score(query.root()), 0.0));
}

}  // namespace winnow
