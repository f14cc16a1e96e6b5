// Visits the zones of all segments best first, and stops at the first that cannot have a hit to
// keep.
#include <algorithm>
#include <memory>
#include <tuple>

#include "executor/search/hit_collector.hpp"
#include "executor/search/segment_hits.hpp"

namespace winnow {
namespace {

// A value's place in the order of the first key: the lower, the sooner.
struct Rank {
  int8_t group;  // NULLs are -1 or 1
  int64_t value;

  friend auto operator<=>(const Rank&, const Rank&) = default;
};

class ZonePass {
 public:
  explicit ZonePass(HitCollector& collector)
      : search_(collector.search()), key_(search_.ordering[0]), collector_(collector) {}

  void run();

 private:
  enum class Level : uint8_t { Segment, Group, Zone };

  // A stretch is taken apart, and its parts queued, only when its turn comes.
  struct Stretch {
    bool operator<(const Stretch& other) const {  // for a heap with the best on top
      return std::tie(other.best, other.segment, other.zone) < std::tie(best, segment, zone);
    }

    Rank best;
    uint32_t segment;
    uint32_t zone;  // its first
    Level level;
  };
  struct OpenSegment {
    DocSetPtr docs;
    Column column;
    SegmentHits hits;
  };

  Rank rank(bool is_null, int64_t value) const {
    if (is_null) return {static_cast<int8_t>(key_.nulls_first ? -1 : 1), 0};
    return {0, key_.descending ? ~key_.folded(value) : key_.folded(value)};
  }
  Rank rank(const Hit& hit) const { return rank(hit.keys[0].is_null, hit.keys[0].number); }

  void enqueue(Level level, uint32_t segment, uint32_t zone, IntegerRange values, bool has_nulls);
  void open_segment(uint32_t segment);
  void open_group(const Stretch& group);
  void search_zone(const Stretch& stretch);
  void drop_losers(Column& column, Window& window, const Zone& zone) const;
  void offer(OpenSegment& segment, const Window& window);

  const Search& search_;
  const Ordering::Key& key_;
  HitCollector& collector_;
  std::vector<Stretch> queue_;
  std::vector<std::unique_ptr<OpenSegment>> open_;
};

void ZonePass::run() {
  const auto segment_count = static_cast<uint32_t>(search_.matches.segments.size());
  open_.resize(segment_count);
  queue_.reserve(segment_count + 4 * ColumnTop::kGroupZones);
  for (uint32_t segment = 0; segment < segment_count; ++segment) {
    const Column column = search_.matches.segments[segment].column(key_.field);
    const ColumnTop& top = column.top();
    enqueue(Level::Segment, segment, 0, {top.min, top.max}, top.null_count > 0);
  }

  while (!queue_.empty()) {
    check_interrupts();
    const Stretch stretch = queue_.front();
    if (collector_.to_beat() != nullptr && stretch.best > rank(*collector_.to_beat())) break;
    std::pop_heap(queue_.begin(), queue_.end());
    queue_.pop_back();
    if (stretch.level == Level::Segment) {
      open_segment(stretch.segment);
    } else if (stretch.level == Level::Group) {
      open_group(stretch);
    } else {
      search_zone(stretch);
    }
  }

  const auto skipped = static_cast<uint64_t>(std::count(open_.begin(), open_.end(), nullptr));
  search_.counters.segments_skipped += skipped;
  search_.counters.segments_searched += segment_count - skipped;
}

// `values` is empty if all are NULL.
void ZonePass::enqueue(Level level, uint32_t segment, uint32_t zone, IntegerRange values,
                       bool has_nulls) {
  const Rank null = rank(true, 0);
  Rank best = null;
  Rank worst = null;
  if (values.low <= values.high) {
    best = rank(false, key_.descending ? values.high : values.low);
    worst = rank(false, key_.descending ? values.low : values.high);
    if (has_nulls) (key_.nulls_first ? best : worst) = null;
  }
  if (collector_.after() != nullptr && worst < rank(*collector_.after())) return;
  if (collector_.to_beat() != nullptr && best > rank(*collector_.to_beat())) return;
  queue_.push_back({best, segment, zone, level});
  std::push_heap(queue_.begin(), queue_.end());
}

void ZonePass::open_segment(uint32_t segment) {
  if (search_.dead.contains(segment)) return;
  DocSetPtr docs = search_.matches.docs(segment);
  if (!docs) return;
  open_[segment].reset(new OpenSegment{std::move(docs),
                                       search_.matches.segments[segment].column(key_.field),
                                       SegmentHits(collector_, segment)});
  uint32_t zone = 0;
  for (const ColumnTop::ZoneGroup& group : open_[segment]->column.top().zone_groups) {
    enqueue(Level::Group, segment, zone, group.values, group.has_nulls);
    zone += ColumnTop::kGroupZones;
  }
}

void ZonePass::open_group(const Stretch& group) {
  const std::span<const Zone> zones = open_[group.segment]->column.zones();
  const size_t end = std::min<size_t>(group.zone + ColumnTop::kGroupZones, zones.size());
  for (uint32_t i = group.zone; i < end; ++i) {
    enqueue(Level::Zone, group.segment, i, {zones[i].min, zones[i].max}, zones[i].null_count > 0);
  }
}

void ZonePass::search_zone(const Stretch& stretch) {
  OpenSegment& segment = *open_[stretch.segment];
  const DocId start = stretch.zone * kZoneDocs;
  const Hit* rival = collector_.to_beat();
  const bool can_only_tie = rival != nullptr && stretch.best == rank(*rival);
  if (can_only_tie && search_.ordering.size() == 1 && segment.hits.tid(start) > rival->tid) return;
  if (segment.docs->next_candidate(start) >= start + kZoneDocs) return;

  Window window;
  window.fill(start, search_.matches.segments[stretch.segment].doc_count());
  segment.docs->restrict(window);
  if (window.empty()) return;
  drop_losers(segment.column, window, segment.column.zones()[stretch.zone]);
  offer(segment, window);
}

// Only a shortcut, on the packed values: the collector would turn these docs down too.
void ZonePass::drop_losers(Column& column, Window& window, const Zone& zone) const {
  if (collector_.to_beat() == nullptr) return;
  const KeyValue& rival = collector_.to_beat()->keys[0];
  if (rival.is_null) {
    if (key_.nulls_first) column.keep_null(window);
  } else if (!key_.nulls_first || zone.null_count == 0) {
    const int64_t lowest_tie = rival.number == 0 ? key_.minus_zero : rival.number;
    column.keep_in_range(window, key_.descending ? IntegerRange{lowest_tie, INT64_MAX}
                                                 : IntegerRange{INT64_MIN, rival.number});
  }
}

void ZonePass::offer(OpenSegment& segment, const Window& window) {
  std::array<DocId, kWindowDocs> docs;
  std::array<int64_t, kWindowDocs> values;
  std::array<bool, kWindowDocs> is_null;
  const uint32_t count = window.to_docs(docs.data());
  if (count == 0) return;
  segment.column.read({docs.data(), count}, values.data(), is_null.data());

  // Columns such as a time are nearly sorted. From the wrong end, every doc would be kept.
  const auto rank_at = [&](uint32_t i) { return rank(is_null[i], values[i]); };
  const bool backwards = rank_at(count - 1) < rank_at(0);
  for (uint32_t n = 0; n < count; ++n) {
    const uint32_t i = backwards ? count - 1 - n : n;
    if (collector_.to_beat() == nullptr || rank_at(i) <= rank(*collector_.to_beat())) {
      segment.hits.collect(docs[i], kNotScored);
    }
  }
}

}  // namespace

void collect_hits_by_zone(HitCollector& collector) { ZonePass(collector).run(); }

}  // namespace winnow
