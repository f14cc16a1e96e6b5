#include "am/index/visibility.hpp"

#include <algorithm>

#include "am/index/doubtful_pages.hpp"
#include "am/storage/pause_point.hpp"

extern "C" {
#include "access/tableam.h"
#include "executor/tuptable.h"
#include "utils/memutils.h"
}

namespace winnow {
namespace {

constexpr int kAttempts = 3;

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

// A segment's docs on doubtful pages. They are worked out a window at a time, so that a query with
// few matches does not pay for every page that was written to.
class DoubtfulDocs final : public DocSet {
 public:
  DoubtfulDocs(const Segment& segment, const DoubtfulPages& pages)
      : directory_(segment.directory()), doc_count_(segment.doc_count()), pages_(&pages) {}

  void restrict(Window& window) override {
    if (window.start >= doc_count_) return;
    const DocId last = std::min(window.start + kWindowDocs, doc_count_) - 1;
    const auto ranges = pages_->overlapping({page_of(window.start), page_of(last)});
    if (!ranges.empty() && window.count() < 2 * ranges.size()) {
      window.for_each([&](DocId doc) {
        if (!contains(doc)) window.reset(doc);
      });
      return;
    }
    Window doubtful;
    doubtful.clear(window.start);
    for (const DoubtfulPages::Range range : ranges) {
      const DocId first = directory_.first_doc_from(range.first);
      set_range(doubtful, first, directory_.first_doc_from(range.last + 1));
    }
    window.intersect(doubtful);
  }

  bool contains(DocId doc) override {
    const uint32_t page = page_of(doc);
    return !pages_->overlapping({page, page}).empty();
  }

  DocId next_candidate(DocId from) override {
    if (from >= doc_count_) return kNoDoc;
    const auto ranges = pages_->overlapping({page_of(from), directory_.last_block()});
    return ranges.empty() ? kNoDoc : std::max(from, directory_.first_doc_from(ranges[0].first));
  }

  // Low, since it is cheap and usually clears most of a window.
  uint64_t cost() const override { return doc_count_ / 64; }

  Tid tid(DocId doc) { return directory_.tid(doc); }

 private:
  uint32_t page_of(DocId doc) { return tid(doc).block(); }

  PageDirectory directory_;
  DocId doc_count_;
  const DoubtfulPages* pages_;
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

DoubtfulPages read_doubtful_pages(Relation table, const IndexSnapshot& docs) {
  if (docs.segments().empty()) return {};
  DoubtfulPages::Range range{UINT32_MAX, 0};
  for (size_t i = 0; i < docs.segments().size(); ++i) {
    const auto [first, last] = docs.table_pages(i);
    range = {std::min(range.first, first), std::max(range.last, last)};
  }
  return DoubtfulPages::read(table, range);
}

}  // namespace

struct VisibleDocs::State {
  State(Relation table_relation, Relation index, Snapshot mvcc_snapshot)
      : table(table_relation), snapshot(mvcc_snapshot), docs(index) {}

  DoubtfulDocs& doubtful_in(size_t segment) {
    if (!doubtful || doubtful_segment != segment) doubtful.emplace(docs.segments()[segment], pages);
    doubtful_segment = segment;
    return *doubtful;
  }

  bool fetch(Tid tid) {
    if (!probe) probe.emplace(table, snapshot);
    ++heap_fetches;
    return probe->is_visible(tid);
  }

  Relation table;
  Snapshot snapshot;
  IndexSnapshot docs;
  DoubtfulPages pages;
  std::optional<DoubtfulDocs> doubtful;
  size_t doubtful_segment = 0;
  std::optional<RowProbe> probe;
  uint64_t heap_fetches = 0;
};

// The docs are fixed before the map is copied, which keeps out rows inserted later: their writers
// clear the map's bit before they reach the index. The deletion counter is read again afterwards,
// which keeps out dead docs whose pages VACUUM has meanwhile emptied and marked all-visible.
VisibleDocs::VisibleDocs(Relation table, Relation index, Snapshot snapshot)
    : state_(std::make_unique<State>(table, index, snapshot)) {
  for (int attempt = 1;; ++attempt) {
    pause_point("count: docs fixed");
    state_->pages = read_doubtful_pages(table, state_->docs);
    if (!state_->docs.saw_deletions()) return;
    if (attempt == kAttempts) break;
    state_->docs = IndexSnapshot(index);
  }
  state_->pages = DoubtfulPages::all();
}

VisibleDocs::~VisibleDocs() = default;

const IndexSnapshot& VisibleDocs::index() const { return state_->docs; }

bool VisibleDocs::all_visible(size_t segment) const {
  const auto [first, last] = state_->docs.table_pages(segment);
  return state_->pages.overlapping({first, last}).empty();
}

DocSetPtr VisibleDocs::doubtful_docs(size_t segment) {
  return std::make_unique<DoubtfulDocs>(state_->docs.segments()[segment], state_->pages);
}

void VisibleDocs::remove_invisible(size_t segment, Window& window) {
  if (all_visible(segment)) return;
  DoubtfulDocs& doubtful = state_->doubtful_in(segment);
  Window to_fetch = window;
  doubtful.restrict(to_fetch);
  to_fetch.for_each([&](DocId doc) {
    if (!state_->fetch(doubtful.tid(doc))) window.reset(doc);
  });
}

bool VisibleDocs::is_visible(size_t segment, DocId doc) {
  if (all_visible(segment)) return true;
  DoubtfulDocs& doubtful = state_->doubtful_in(segment);
  return !doubtful.contains(doc) || state_->fetch(doubtful.tid(doc));
}

uint64_t VisibleDocs::heap_fetches() const { return state_->heap_fetches; }

}  // namespace winnow
