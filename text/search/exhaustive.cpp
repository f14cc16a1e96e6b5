// The reference algorithm, and the fastest when a filter passes few docs.
#include <algorithm>
#include <bit>

#include "text/search/top_k.hpp"

namespace winnow {

double TopKSearch::min_score() const {
  const float threshold = collector.threshold();
  if (threshold <= 0) return 0;
  const float below = std::bit_cast<float>(std::bit_cast<uint32_t>(threshold) - 1);
  return (static_cast<double>(below) + threshold) / 2;
}

DocId exhaustive_top_k(const TopKSearch& search, DocId begin, ExhaustiveStop stop) {
  Window window;
  Hits hits;
  std::vector<double> probed;
  DocId next = search.filter->next_candidate(begin);
  while (next < search.end) {
    if (stop == ExhaustiveStop::OnceZeroIsTooLow && search.collector.threshold() > 0) return next;
    window.fill(window_start(next), search.doc_count);
    search.filter->restrict(window);
    hits.resize(0);
    window.for_each([&](DocId doc) { hits.push_back(doc, 0); });

    const std::span<double> sums = hits.scores();
    probed.resize(sums.size());
    for (const Clause& clause : search.clauses) {
      check_interrupts();
      clause.scorer->probe(hits.docs(), probed.data());
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += std::max(probed[i], 0.0);
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      const auto score = static_cast<float>(sums[i]);
      if (score < search.collector.threshold()) continue;
      search.collector.collect_ranked(hits.docs()[i], score);
    }

    check_interrupts();
    next = window.start + kWindowDocs;
    if (next < search.end) next = search.filter->next_candidate(next);
  }
  return kNoDoc;
}

}  // namespace winnow
