// Finds the matches among the rows that another index has found, without a visit to the table:
//
//     tickets t JOIN comments c ON c.ticket_id = t.id WHERE c.body ||| 'refund'
//
// Each TID of that index's bitmap is looked up in the segments, and its doc is tested. Both indexes
// know a row by the root of its HOT chain.
#pragma once

#include <optional>
#include <vector>

#include "am/pg/versions.hpp"
#include "executor/search/hit_stream.hpp"

extern "C" {
#include "nodes/tidbitmap.h"
}

namespace winnow {

// Its segments stay open from one rescan to the next. An owner that ends normally calls
// release_pages().
class TidLookup {
 public:
  explicit TidLookup(PlanState* bitmap_scan) : bitmap_scan_(bitmap_scan) {}

  // Goes back to the first row of the bitmap, which it makes if need be.
  void rewind();

  // In TID order; null after the last. The search must be the same until release_pages().
  const FoundDoc* next(const Search& search);

  // The next rewind() makes a new bitmap. Plain C.
  void rescan(Bitmapset* changed_parameters);

  void release_pages() { segments_.clear(); }

 private:
  struct OpenSegment {
    std::optional<PageDirectory> directory;
    std::optional<DocSetPtr> matches;
  };

  bool read_page(const Search& search);
  void look_up(const Search& search, uint32_t segment, BlockNumber block,
               std::span<const OffsetNumber> offsets);
  bool is_match(const Search& search, uint32_t segment, DocId doc);
  void end_iteration();

  PlanState* bitmap_scan_;
  TIDBitmap* bitmap_ = nullptr;
  WINNOW_BITMAP_ITERATOR* iterator_ = nullptr;
  std::vector<OpenSegment> segments_;
  std::vector<FoundDoc> page_;
  size_t position_ = 0;
};

// The same as a stream.
std::unique_ptr<HitStream> looked_up_hits(const Search& search);

}  // namespace winnow
