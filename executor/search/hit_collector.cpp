#include "executor/search/hit_collector.hpp"

#include "executor/search/segment_hits.hpp"

namespace winnow {

Collector::Needs HitCollector::needs() const {
  const SortKey::Kind kind = search_.ordering[0].kind;
  const bool starts_with_score =
      kind == SortKey::Kind::Score ||
      (kind == SortKey::Kind::Expression && search_.expressions.front().uses_score());
  return starts_with_score && search_.score->comes_from_index() ? Needs::Scores : Needs::Docs;
}

std::unique_ptr<SegmentCollector> HitCollector::open(uint32_t segment, uint64_t /*expected*/) {
  return std::make_unique<SegmentHits>(*this, segment);
}

void collect_hits(HitCollector& collector) {
  const Search& search = collector.search();
  const Ordering::Key& first = search.ordering[0];
  if (first.kind == SortKey::Kind::Field && !first.is_bytes && !first.collator &&
      collector.is_bounded()) {
    collect_hits_by_zone(collector);
    return;
  }

  // Youngest first: there lie the current versions of updated rows. Until those have raised the
  // threshold, every old version would be looked up in the table.
  for (auto segment = static_cast<uint32_t>(search.matches.segments.size()); segment-- > 0;) {
    SegmentWalk walk(search.matches, segment, collector);
    if (!search.dead.contains(segment)) walk.advance();
    ++(walk.was_skipped() ? search.counters.segments_skipped : search.counters.segments_searched);
  }
}

}  // namespace winnow
