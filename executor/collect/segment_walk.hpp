// Feeds any collector the matches of one segment, by the cheapest way that meets its needs: a
// count, a window or a list at a time, or ranking.
#pragma once

#include "am/segment/ranking.hpp"
#include "executor/collect/match_cache.hpp"
#include "executor/score/score_query.hpp"

namespace winnow {

struct Matches {
  // If so, the segment's matches have been found already, and are all visible.
  bool are_cached(uint32_t segment) const { return cache != nullptr && cache->covers(segment); }

  // Null where it is clear that there are none.
  DocSetPtr docs(uint32_t segment) const {
    return are_cached(segment) ? cache->docs(segment) : matching_docs(segments[segment], filter);
  }

  std::span<const Segment> segments;
  const Filter& filter;
  const MatchCache* cache = nullptr;

  // Leaves the invisible docs out of counts and windows. A collector that keeps few docs does
  // better without, and checks just those, as one that needs scores has to.
  VisibleDocs* visible = nullptr;

  // For a collector that needs scores. Its statistics are read when a segment is first ranked.
  ScoreQuery* query = nullptr;
  TopKAlgorithm algorithm = TopKAlgorithm::Auto;
};

class SegmentWalk {
 public:
  // Takes the docs [first, end). Ranking takes only whole segments.
  SegmentWalk(const Matches& matches, uint32_t segment, Collector& collector, DocId first = 0,
              DocId end = kNoDoc);

  // Goes on until the docs end or the collector is full, and has it merge. False if none were left.
  bool advance();

  // Whether it was clear without reading the segment's docs that none is wanted, or a count was 0.
  bool was_skipped() const { return was_skipped_; }

 private:
  void rank();
  void count();
  uint32_t count_invisible_matches();
  void walk_docs();
  DocId end_of_all_visible(DocId from);
  bool take_list(DocId first, DocId end);
  bool take_window(DocId first);
  bool keep_visible_matches(Window& window);
  SegmentCollector& target();

  Matches matches_;
  uint32_t position_;
  const Segment& segment_;
  Collector& collector_;
  DocId next_doc_;
  DocId end_;
  uint64_t size_;
  bool was_skipped_ = true;
  DocSetPtr docs_;
  DocSetPtr not_all_visible_;
  std::unique_ptr<SegmentCollector> target_;
};

}  // namespace winnow
