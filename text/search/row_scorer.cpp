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
  RowScorer(const WeightedQuery& query, std::span<const AnalyzedText> fields,
            std::vector<ScorePart>* parts)
      : query_(query), fields_(fields), parts_(parts) {}

  double score(const Node& node) const {
    const size_t first = part_count();
    const double score = score_by_kind(node);
    if (score == kNoMatch) drop_parts(first, part_count());
    return score;
  }

 private:
  double score_by_kind(const Node& node) const {
    check_recursion();
    check_interrupts();
    switch (node.query->kind) {
      case Query::Kind::Nothing:
        return kNoMatch;
      case Query::Kind::Everything:
        return add({&node, node.lift});
      case Query::Kind::Term:
        return score_term(node);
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

  const AnalyzedText& text(const Node& leaf) const { return fields_[leaf.query->field]; }

  size_t part_count() const { return parts_ == nullptr ? 0 : parts_->size(); }

  void drop_parts(size_t begin, size_t end) const {
    if (begin == end) return;
    parts_->erase(parts_->begin() + static_cast<ptrdiff_t>(begin),
                  parts_->begin() + static_cast<ptrdiff_t>(end));
  }

  double add(const ScorePart& part) const {
    if (parts_ != nullptr && part.score > 0) parts_->push_back(part);
    return part.score;
  }

  // Keeps the better of `best` and this way for the leaf to match.
  void offer(ScorePart& best, std::string_view term, uint32_t edits, uint32_t frequency) const {
    if (frequency == 0) return;
    const Bm25 bm25 = query_.bm25(*best.node, term, edits);
    const double score = bm25.score(frequency, norm_of_length(text(*best.node).length()));
    if (score > best.score) best = {best.node, score, frequency, bm25, term};
  }

  double score_term(const Node& leaf) const {
    ScorePart part = {&leaf, kNoMatch};
    offer(part, leaf.query->text, 0, text(leaf).positions(leaf.query->text).size());
    return add(part);
  }

  double score_phrase(const Node& leaf) const {
    const Query& phrase = *leaf.query;
    ScorePart best = {&leaf, kNoMatch};
    for_each_reading(phrase, text(leaf), [&](std::string_view last, auto positions) {
      offer(best, last, 0, phrase_frequency(positions, phrase.phrase, phrase.distance));
    });
    return add(best);
  }

  double score_expansion(const Node& leaf) const {
    const std::shared_ptr<Expansion> expansion = query_.matcher().expansion(*leaf.query);
    const AnalyzedText& row = text(leaf);
    ScorePart best = {&leaf, kNoMatch};
    for (uint32_t i = 0; i < row.term_count(); ++i) {
      check_interrupts();
      if (const std::optional<uint32_t> edits = expansion->match(row, i)) {
        offer(best, row.term_at(i), *edits, row.positions_at(i).size());
      }
    }
    return add(best);
  }

  double score_best_of(const Node& node) const {
    const size_t first = part_count();
    double best = kNoMatch;
    for (const Node& child : node.should) {
      const size_t own = part_count();
      const double its = score(child);
      drop_parts(its > best ? first : own, its > best ? own : part_count());
      best = std::max(best, its);
    }
    return best;
  }

  double score_boolean(const Node& node) const {
    double sum = add({&node, node.lift});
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
  std::vector<ScorePart>* parts_;
};

}  // namespace

float score_row(const WeightedQuery& query, std::span<const AnalyzedText> fields,
                std::vector<ScorePart>* parts) {
  return static_cast<float>(std::max(RowScorer(query, fields, parts).score(query.root()), 0.0));
}

}  // namespace winnow
