#include "executor/search/hit_collector.hpp"

#include "executor/search/segment_hits.hpp"
#include "executor/search/tid_lookup.hpp"

namespace winnow {
namespace {

bool can_bound_first_key(const Search& search) {
  if (search.ordering[0].kind != SortKey::Kind::Expression) return false;
  KeyExpression& key = search.expressions.front();
  return key.formula() != nullptr && (!key.uses_score() || search.score->comes_from_index());
}

// False if the segment was skipped.
bool search_segment(HitCollector& collector, uint32_t segment) {
  if (collector.is_bounded() && can_bound_first_key(collector.search())) {
    return collect_hits_by_formula(collector, segment);
  }
  SegmentWalk walk(collector.search().matches, segment, collector);
  walk.advance();
  return !walk.was_skipped();
}

void collect_looked_up_hits(HitCollector& collector) {
  const Search& search = collector.search();
  std::unique_ptr<SegmentCollector> hits;
  uint32_t segment = 0;
  search.lookup->rewind();
  while (const FoundDoc* found = search.lookup->next(search)) {
    if (!hits || found->segment != segment) hits = collector.open(found->segment, 1);
    segment = found->segment;
    hits->collect(found->doc, kNotScored);
  }
}

}  // namespace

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
  if (search.lookup != nullptr) {
    collect_looked_up_hits(collector);
    return;
  }
  const Ordering::Key& first = search.ordering[0];
  if (first.kind == SortKey::Kind::Field && !first.is_bytes && !first.collator &&
      collector.is_bounded()) {
    collect_hits_by_zone(collector);
    return;
  }

  // Youngest first: there lie the current versions of updated rows. Until those have raised the
  // threshold, every old version would be looked up in the table.
  for (auto segment = static_cast<uint32_t>(search.matches.segments.size()); segment-- > 0;) {
    const bool is_searched = !search.dead.contains(segment) && search_segment(collector, segment);
    ++(is_searched ? search.counters.segments_searched : search.counters.segments_skipped);
  }
}

}  // namespace winnow
