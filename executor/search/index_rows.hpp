// Makes a search scan's rows from fast fields alone, where their pages are all-visible.
#pragma once

#include "am/visibility/not_all_visible_pages.hpp"
#include "executor/search/segment_hits.hpp"

namespace winnow {

// It has to copy the visibility map, and so leaves a scan's first few rows to the table.
class IndexRows {
 public:
  IndexRows(ScanState* scan, const SearchPlan& plan, Relation index, const IndexColumns& columns)
      : scan_(scan), fields_(plan.column_fields), index_(index), columns_(columns) {}

  // As TableRows::fetch(), for a hit among `docs`. False if the row is to be fetched after all.
  bool fill(const IndexSnapshot& docs, const FoundDoc& hit);

  void release_pages() { readers_.clear(); }

  // Before it is given other docs.
  void forget_docs();

 private:
  NotAllVisiblePages read_map(const IndexSnapshot& docs) const;

  ScanState* scan_;
  std::span<const int> fields_;
  Relation index_;
  const IndexColumns& columns_;

  uint64_t hits_ = 0;
  std::optional<NotAllVisiblePages> pages_;
  uint32_t segment_ = 0;
  std::vector<SegmentHits::FieldReader> readers_;  // of that segment
  KeyValue value_;
};

}  // namespace winnow
