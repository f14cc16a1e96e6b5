#include "am/visibility/visible_docs.hpp"

#include <algorithm>

#include "am/storage/pause_point.hpp"
#include "am/visibility/dead_segments.hpp"
#include "am/visibility/segment_visibility.hpp"

extern "C" {
#include "access/tableam.h"
#include "executor/tuptable.h"
#include "utils/memutils.h"
}

namespace winnow {
namespace {

constexpr int kAttempts = 3;

// So many docs of a cached window are tested sooner than its not-all-visible pages are found.
constexpr uint32_t kFewDocs = 256;

// Sets the bits of the docs [first, end), as far as they lie in the window.
void set_range(Window& window, DocId first, DocId end) {
  first = std::max(first, window.start);
  end = std::min(end, window.start + kWindowDocs);
  while (first < end) {
    const uint32_t count = std::min(end - first, 64 - first % 64);
    window.words[(first - window.start) / 64] |= (~uint64_t{0} >> (64 - count)) << (first % 64);
    first += count;
  }
}

// A segment's docs on not-all-visible pages. They are worked out a window at a time, so that a
// query with few matches does not pay for every page that was written to. Where finding the pages'
// docs would cost more than testing each doc, restrict() leaves that to the caller and keeps them
// all.
class NotAllVisibleDocs final : public DocSet {
 public:
  NotAllVisibleDocs(const Segment& segment, const NotAllVisiblePages& pages)
      : directory_(segment.directory()), doc_count_(segment.doc_count()), pages_(&pages) {}

  void restrict(Window& window) override {
    if (window.start >= doc_count_) return;
    NotAllVisiblePages::Range range = pages_of_window(window.start);
    if (!pages_->are_fewer(range, std::min(window.count() / kDocsPerSearch + 1, kMostSearches)))
      return;
    Window not_all_visible;
    not_all_visible.clear(window.start);
    for (uint32_t page; (page = pages_->first_in(range)) != NotAllVisiblePages::kNone;) {
      range.first = page + 1;
      const DocId first = directory_.first_doc_from(page);
      set_range(not_all_visible, first, directory_.first_doc_from(page + 1));
    }
    window.intersect(not_all_visible);
  }

  bool contains(DocId doc) override { return pages_->contains(page_of(doc)); }

  DocId next_candidate(DocId from) override {
    if (from >= doc_count_) return kNoDoc;
    const uint32_t page = pages_->first_in({page_of(from), directory_.last_block()});
    return page == NotAllVisiblePages::kNone ? kNoDoc
                                             : std::max(from, directory_.first_doc_from(page));
  }

  // Low, since it is cheap and usually clears most of a window.
  uint64_t cost() const override { return doc_count_ / 64; }

  PageDirectory& directory() { return directory_; }

 private:
  static constexpr uint32_t kDocsPerSearch = 32;
  static constexpr uint32_t kMostSearches = 32;

  uint32_t page_of(DocId doc) { return directory_.tid(doc).block(); }

  NotAllVisiblePages::Range pages_of_window(DocId start) {
    return {page_of(start), page_of(std::min(start + kWindowDocs, doc_count_) - 1)};
  }

  PageDirectory directory_;
  DocId doc_count_;
  const NotAllVisiblePages* pages_;
};

// Looks rows up in the table. It keeps the last page pinned, so TID order is the fastest.
class RowProbe {
 public:
  RowProbe(Relation table, Snapshot snapshot) : snapshot_(snapshot) {
    pg_call([&] {
      MemoryContextData* const previous = MemoryContextSwitchTo(TopTransactionContext);
      fetch_ = table_index_fetch_begin(table);
      slot_ = table_slot_create(table, nullptr);
      MemoryContextSwitchTo(previous);
    });
  }
  RowProbe(const RowProbe&) = delete;
  RowProbe& operator=(const RowProbe&) = delete;
  ~RowProbe() {
    if (!may_release_resources()) return;
    ExecDropSingleTupleTableSlot(slot_);
    table_index_fetch_end(fetch_);
  }

  bool is_visible(Tid tid) {
    check_stored(tid.block() != InvalidBlockNumber, "a doc has no valid TID");
    return pg_call([&] {
      ItemPointerData pointer;
      ItemPointerSet(&pointer, tid.block(), tid.offset());
      bool call_again = false;
      return table_index_fetch_tuple(fetch_, &pointer, snapshot_, slot_, &call_again, nullptr);
    });
  }

 private:
  Snapshot snapshot_;
  IndexFetchTableData* fetch_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
};

}  // namespace

struct VisibleDocs::State {
  State(Relation table_relation, Relation index, Snapshot mvcc_snapshot, uint32_t pages_to_copy)
      : table(table_relation), snapshot(mvcc_snapshot), docs(index, snapshot, pages_to_copy) {}

  NotAllVisibleDocs& not_all_visible_in(size_t segment) {
    if (!not_all_visible || not_all_visible_segment != segment)
      not_all_visible.emplace(docs.segments()[segment], pages);
    not_all_visible_segment = segment;
    return *not_all_visible;
  }

  bool fetch(Tid tid) {
    if (!probe) probe.emplace(table, snapshot);
    ++heap_fetches;
    return probe->is_visible(tid);
  }

  // Null for the pending list, and where visibility is not cached.
  SegmentVisibility* cache_of(size_t segment) {
    SegmentVisibility* const cache = SegmentVisibility::of(docs, segment);
    return cache != nullptr && cache->adopt(dead.saved_snapshot().get()) ? cache : nullptr;
  }

  Relation table;
  Snapshot snapshot;
  HeapPages heap{table, snapshot};
  IndexSnapshot docs;
  DeadSegments dead{table, snapshot, docs};
  NotAllVisiblePages pages;
  size_t last_asked = SIZE_MAX;  // of all_visible(), which has to search the pages
  bool last_answer = false;
  std::optional<NotAllVisibleDocs> not_all_visible;
  size_t not_all_visible_segment = 0;
  std::optional<RowProbe> probe;
  uint64_t heap_fetches = 0;
};

// The docs are fixed before the map is copied, which keeps out rows inserted later: their writers
// clear the map's bit before they reach the index. The deletion counter is read again afterwards,
// which keeps out dead docs whose pages VACUUM has meanwhile emptied and marked all-visible.
VisibleDocs::VisibleDocs(Relation table, Relation index, Snapshot snapshot, uint32_t pages_to_copy)
    : state_(std::make_unique<State>(table, index, snapshot, pages_to_copy)) {
  SegmentVisibility::clear_all_if_stale();
  for (int attempt = 1;; ++attempt) {
    pause_point("count: docs fixed");
    state_->pages = NotAllVisiblePages::read(table, state_->docs);
    if (!state_->docs.saw_deletions()) return;
    if (attempt == kAttempts) break;
    state_->docs = IndexSnapshot(index, snapshot, pages_to_copy);
  }
  state_->pages = NotAllVisiblePages::all();
}

VisibleDocs::~VisibleDocs() = default;

const IndexSnapshot& VisibleDocs::index() const { return state_->docs; }

bool VisibleDocs::all_visible(size_t segment) const {
  if (state_->last_asked != segment) {
    const auto [first, last] = state_->docs.table_pages(segment);
    state_->last_answer = state_->pages.first_in({first, last}) == NotAllVisiblePages::kNone;
    state_->last_asked = segment;
  }
  return state_->last_answer;
}

DocSetPtr VisibleDocs::not_all_visible_docs(size_t segment) {
  return std::make_unique<NotAllVisibleDocs>(state_->docs.segments()[segment], state_->pages);
}

bool VisibleDocs::remove_known_dead(size_t segment, Window& window) {
  if (all_visible(segment)) return false;
  const SegmentVisibility* const cache = state_->cache_of(segment);
  const WindowVisibility* const known = cache != nullptr ? cache->find(window.start) : nullptr;
  if (known == nullptr) return false;
  window.subtract(known->dead());
  if (known->is_mostly_dead()) state_->dead.note_miss(segment);
  return true;
}

bool VisibleDocs::all_dead(size_t segment) { return state_->dead.contains(segment); }

void VisibleDocs::remove_invisible(size_t segment, Window& window) {
  if (all_visible(segment)) return;
  NotAllVisibleDocs& not_all_visible = state_->not_all_visible_in(segment);
  SegmentVisibility* const cache = state_->cache_of(segment);
  WindowVisibility* known = cache != nullptr ? cache->find(window.start) : nullptr;
  if (known != nullptr) window.subtract(known->dead());
  Window asked = window;
  if (known == nullptr ||
      (!known->keep_not_all_visible(asked, state_->pages) && asked.count() > kFewDocs)) {
    not_all_visible.restrict(asked);
  }

  if (known == nullptr) {
    asked.for_each([&](DocId doc) {
      if (!not_all_visible.contains(doc)) asked.reset(doc);
    });
    if (asked.empty()) return;
    if (cache != nullptr) {
      known = cache->note_lookups(window.start, asked.count(), not_all_visible.directory());
    }
  }
  if (known != nullptr) {
    known->set_generation(cache->generation());
    state_->heap_fetches += known->remove_invisible(asked, window, state_->pages, state_->heap,
                                                    not_all_visible.directory());
    return;
  }
  asked.for_each([&](DocId doc) {
    if (!state_->fetch(not_all_visible.directory().tid(doc))) window.reset(doc);
  });
}

bool VisibleDocs::is_visible(size_t segment, DocId doc) {
  if (all_visible(segment)) return true;
  NotAllVisibleDocs& not_all_visible = state_->not_all_visible_in(segment);
  return !not_all_visible.contains(doc) || state_->fetch(not_all_visible.directory().tid(doc));
}

uint64_t VisibleDocs::take_heap_fetches() { return std::exchange(state_->heap_fetches, 0); }

void VisibleDocs::release_idle_pages() {
  state_->probe.reset();
  state_->not_all_visible.reset();
  state_->docs.release_idle_pages();
}

}  // namespace winnow
