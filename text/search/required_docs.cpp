#include "text/search/required_docs.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"

namespace winnow {
namespace {

constexpr uint64_t kMaxListedDocs = 1 << 17;

}  // namespace

std::optional<std::span<const DocId>> RequiredDocs::list(DocId doc_count, SpareMemory& memory) {
  std::ranges::sort(unread_, {}, &Scorer::cost);
  if (bits_.empty()) {
    if (unread_.empty() || unread_[0]->cost() > kMaxListedDocs) return std::nullopt;
    bits_.resize(doc_count / 64 + 1);
    Hits hits;
    for (DocId from = 0; from < doc_count;) {
      check_interrupts();
      from = unread_[0]->next_hits(from, doc_count, 0, hits);
      docs_.insert(docs_.end(), hits.docs().begin(), hits.docs().end());
    }
    for (const DocId doc : docs_) bits_[doc / 64] |= uint64_t{1} << doc % 64;
    memory.take(bits_.size() * sizeof(uint64_t) + docs_.capacity() * sizeof(DocId));
    unread_.erase(unread_.begin());
  }
  for (Scorer* scorer : unread_) keep_matches_of(*scorer);
  unread_.clear();
  return docs_;
}

void RequiredDocs::keep_matches_of(Scorer& scorer) {
  std::vector<double> scores;
  for (size_t first = 0; first < docs_.size(); first += kWindowDocs) {
    check_interrupts();
    scores.resize(std::min<size_t>(docs_.size() - first, kWindowDocs));
    const std::span<const DocId> batch(docs_.data() + first, scores.size());
    scorer.probe(batch, scores.data());
    for (size_t i = 0; i < batch.size(); ++i) {
      if (scores[i] == kNoMatch) bits_[batch[i] / 64] &= ~(uint64_t{1} << batch[i] % 64);
    }
  }
  std::erase_if(docs_, [this](DocId doc) { return !contains(doc); });
}

}  // namespace winnow
