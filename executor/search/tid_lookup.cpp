#include "executor/search/tid_lookup.hpp"

#include <algorithm>

extern "C" {
#include "access/htup_details.h"
#include "executor/executor.h"
}

namespace winnow {
namespace {

class LookedUpHits final : public HitStream {
 public:
  explicit LookedUpHits(const Search& search) : search_(search) { search.lookup->rewind(); }

  const FoundDoc* next() override { return search_.lookup->next(search_); }

 private:
  Search search_;
};

}  // namespace

// Plain C.
void TidLookup::end_iteration() {
  if (iterator_ != nullptr) WINNOW_END_BITMAP(std::exchange(iterator_, nullptr));
}

void TidLookup::rewind() {
  page_.clear();
  position_ = 0;
  pg_call([&] {
    end_iteration();
    if (bitmap_ == nullptr) bitmap_ = reinterpret_cast<TIDBitmap*>(MultiExecProcNode(bitmap_scan_));
    iterator_ = WINNOW_BEGIN_BITMAP(bitmap_);
  });
}

void TidLookup::rescan(Bitmapset* changed_parameters) {
  end_iteration();
  if (bitmap_ != nullptr) tbm_free(std::exchange(bitmap_, nullptr));
  if (changed_parameters != nullptr) UpdateChangedParamSet(bitmap_scan_, changed_parameters);
  if (bitmap_scan_->chgParam == nullptr) ExecReScan(bitmap_scan_);  // otherwise its next run does
}

const FoundDoc* TidLookup::next(const Search& search) {
  while (position_ == page_.size()) {
    check_interrupts();
    if (!read_page(search)) return nullptr;
  }
  return &page_[position_++];
}

bool TidLookup::read_page(const Search& search) {
  [[maybe_unused]] TBMIterateResult space;
  [[maybe_unused]] std::array<OffsetNumber, MaxHeapTuplesPerPage> buffer;
  TBMIterateResult* page = pg_call([&] { return WINNOW_NEXT_BITMAP_PAGE(iterator_, &space); });
  if (page == nullptr) return false;
  const std::span<const OffsetNumber> offsets = WINNOW_BITMAP_OFFSETS(page, buffer);
  if (page->recheck || offsets.empty()) search.rows.require(true, true);

  page_.clear();
  position_ = 0;
  segments_.resize(search.matches.segments.size());
  for (uint32_t segment = 0; segment < segments_.size(); ++segment) {
    look_up(search, segment, page->blockno, offsets);
  }
  std::ranges::sort(page_, std::less(), &FoundDoc::tid);
  return true;
}

// A lossy page has no offsets, and stands for all its rows.
void TidLookup::look_up(const Search& search, uint32_t segment, BlockNumber block,
                        std::span<const OffsetNumber> offsets) {
  const Segment& docs = search.matches.segments[segment];
  const PageDirectoryTop& pages = docs.top().directory;
  if (block < pages.first_block || block > pages.last_block) return;
  std::optional<PageDirectory>& directory = segments_[segment].directory;
  if (!directory) directory.emplace(docs.directory());

  const Tid last(block, offsets.empty() ? UINT16_MAX : offsets.back());
  const OffsetNumber* wanted = offsets.data();
  for (DocId doc = directory->first_doc_from(block); doc < docs.doc_count(); ++doc) {
    const Tid tid = directory->tid(doc);
    if (tid > last || tid.block() != block) break;
    if (!offsets.empty()) {
      while (*wanted < tid.offset()) ++wanted;
      if (*wanted != tid.offset()) continue;
    }
    if (is_match(search, segment, doc)) page_.push_back({segment, doc, tid});
  }
}

bool TidLookup::is_match(const Search& search, uint32_t segment, DocId doc) {
  std::optional<DocSetPtr>& matches = segments_[segment].matches;
  if (!matches) {
    matches = search.matches.docs(segment);
    ++(*matches ? search.counters.segments_searched : search.counters.segments_skipped);
  }
  return *matches && (*matches)->contains(doc);
}

std::unique_ptr<HitStream> looked_up_hits(const Search& search) {
  return std::make_unique<LookedUpHits>(search);
}

}  // namespace winnow
