#include "executor/search/passes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "executor/search/segment_hits.hpp"
#include "text/index/counters.hpp"

namespace winnow {
namespace {

// Takes a segment's docs with their scores. If the order starts with the best score, it tells the
// ranking which docs to skip.
class RankedHits final : public Collector {
 public:
  RankedHits(const Search& search, uint32_t segment, const Hit* after, HitSink& sink)
      : hits_(search, segment, after, sink),
        sink_(sink),
        prunes_(search.ordering[0].kind == SortKey::Kind::Score && search.ordering[0].descending),
        ties_go_by_tid_(search.ordering.size() == 1) {
    set_threshold(search.least_score);
    raise_threshold();
  }

  void collect(DocId doc, float score) override {
    saw_docs_ = true;
    hits_.offer(doc, score);
    raise_threshold();
  }

  bool saw_docs() const { return saw_docs_; }

 private:
  void raise_threshold() {
    const Hit* rival = sink_.to_beat();
    if (!prunes_ || rival == nullptr) return;
    // The docs still to come have higher TIDs than the last.
    const bool tie_loses = ties_go_by_tid_ && rival->tid <= hits_.last_tid();
    const float needed = tie_loses
                             ? std::nextafter(rival->score, std::numeric_limits<float>::infinity())
                             : rival->score;
    set_threshold(std::max(threshold(), needed));
  }

  SegmentHits hits_;
  HitSink& sink_;
  bool prunes_;
  bool ties_go_by_tid_;
  bool saw_docs_ = false;
};

// These return false if they skipped the segment.
bool collect_ranked(const Search& search, uint32_t segment, const Hit* after, HitSink& sink) {
  const uint64_t decoded = posting_counters.blocks_decoded;
  const DocSetPtr known = search.knows(segment) ? search.matches(segment) : nullptr;
  if (search.knows(segment) && !known) return false;
  RankedHits hits(search, segment, after, sink);
  rank_docs(search.segments[segment], search.filter, search.score->query(), search.algorithm, hits,
            known.get());
  return hits.saw_docs() || posting_counters.blocks_decoded != decoded;
}

bool collect_matches(const Search& search, uint32_t segment, const Hit* after, HitSink& sink) {
  const DocSetPtr docs = search.matches(segment);
  if (!docs) return false;
  SegmentHits hits(search, segment, after, sink);
  for_each_window(*docs, search.segments[segment].doc_count(), [&](const Window& window) {
    window.for_each([&](DocId doc) { hits.offer(doc); });
  });
  return true;
}

bool first_key_needs_score(const Search& search) {
  const SortKey::Kind kind = search.ordering[0].kind;
  return kind == SortKey::Kind::Score ||
         (kind == SortKey::Kind::Expression && search.expressions.front().uses_score());
}

}  // namespace

void collect_hits(const Search& search, const Hit* after, HitSink& sink) {
  const Ordering::Key& first = search.ordering[0];
  if (first.kind == SortKey::Kind::Field && !first.is_bytes && !first.collator &&
      sink.is_bounded()) {
    collect_hits_by_zone(search, after, sink);
    return;
  }

  const bool ranks = first_key_needs_score(search) && search.score->comes_from_index();
  // Youngest first: there lie the current versions of updated rows. Until those have raised the
  // threshold, every old version would be looked up in the table.
  for (auto segment = static_cast<uint32_t>(search.segments.size()); segment-- > 0;) {
    const bool searched =
        !search.dead.contains(segment) && (ranks ? collect_ranked(search, segment, after, sink)
                                                 : collect_matches(search, segment, after, sink));
    ++(searched ? search.counters.segments_searched : search.counters.segments_skipped);
  }
}

}  // namespace winnow
