// Feeds every pass the visible matches among a range of one segment's docs.
#pragma once

#include <vector>

#include "am/segment/filter.hpp"
#include "am/visibility/visible_docs.hpp"
#include "executor/aggregate/facet_leaders.hpp"
#include "executor/search/known_matches.hpp"

namespace winnow {

struct AggregateWork {
  std::span<const KeySpec> keys;
  std::span<const AggregateSpec> aggregates;
  std::vector<TallyPass> passes;
  std::vector<std::optional<FacetLeaders>> leaders;  // for each pass
  std::vector<const Filter*> filters;                // WHERE, then each FILTER
  std::unique_ptr<KnownMatches> known;               // if a search scan is going to read them
};

class SegmentRun {
 public:
  // Takes the docs [first, end).
  SegmentRun(AggregateContext& context, AggregateWork& work, VisibleDocs& visible, size_t segment,
             DocId first, DocId end);

  // Tallies docs until they end or the groups fill work_mem. False if none were left.
  bool tally();

  // The rows of the last tally(); see PassRows::next().
  bool next(TupleTableSlot* row);

  // Whether it was clear before any tally that nothing matches.
  bool was_skipped() const { return was_skipped_; }

 private:
  uint32_t count_visible_matches();
  uint32_t count_invisible_matches();
  void open_sets();
  bool next_window(Window& window);
  bool keep_visible(Window& window);
  void start_passes(size_t max_cells);
  void add_window(const Window& window);
  bool is_full() const;
  size_t max_cells() const;
  void finish_passes();

  AggregateWork* work_;
  VisibleDocs* visible_;
  size_t position_;
  const Segment* segment_;
  DocId next_doc_;
  DocId end_;
  bool only_counts_;  // the matches of the whole segment
  bool was_skipped_;

  SegmentValues values_;
  std::vector<DocSetPtr> sets_;  // for each filter
  std::vector<PassRows> passes_;
  size_t next_pass_ = 0;
};

}  // namespace winnow
