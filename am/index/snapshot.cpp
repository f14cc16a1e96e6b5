#include "am/index/snapshot.hpp"

#include "am/index/contents_cache.hpp"
#include "am/index/old_snapshots.hpp"
#include "am/index/table_texts.hpp"
#include "am/storage/temporary_file.hpp"

namespace winnow {
namespace {

std::unique_ptr<TemporaryFile> copy_of(Relation index, const StoredFile& file) {
  auto copy = std::make_unique<TemporaryFile>();
  std::array<uint8_t, kPageBytes> payload;
  for (uint32_t number = 0; number < file.page_count(); ++number) {
    check_interrupts();
    file.copy_page(index, PageNo{number}, payload.data());
    copy->write(copy->allocate(), payload);
  }
  return copy;
}

GuardedContents contents_of(Relation index, std::shared_ptr<const IndexContents> earlier) {
  GuardedContents current = current_contents(index);
  if (earlier && earlier->meta.build_id == current.contents->meta.build_id) {
    current.contents = std::move(earlier);
  }
  return current;
}

}  // namespace

struct IndexSnapshot::State {
  State(Relation relation, Snapshot rows, std::shared_ptr<const IndexContents> earlier)
      : index(relation),
        texts(relation, rows),
        current(contents_of(relation, std::move(earlier))),
        pool(relation),
        readers(current.contents->segments.size()) {}

  Relation index;
  TableTexts texts;
  GuardedContents current;
  PagePool pool;
  std::vector<std::optional<FileReader>> readers;
  std::vector<std::unique_ptr<TemporaryFile>> copies;  // by segment, if there are any
  std::vector<Segment> segments;
};

IndexSnapshot::IndexSnapshot(Relation index, Snapshot rows, uint32_t pages_to_copy,
                             std::shared_ptr<const IndexContents> earlier) {
  refuse_old_snapshot_threshold();
  state_ = std::make_unique<State>(index, rows, std::move(earlier));
  const RowTexts* texts = rows != nullptr ? &state_->texts : nullptr;
  const IndexContents& contents = *state_->current.contents;
  if (pages_to_copy != 0) state_->copies.resize(contents.segments.size());
  for (size_t i = state_->copies.size(); i-- > 0;) {  // the youngest are the next to be merged
    const StoredFile& file = contents.segments[i]->entry.file;
    if (file.page_count() <= pages_to_copy) state_->copies[i] = copy_of(index, file);
  }
  state_->segments.reserve(contents.segments.size() + contents.pending.size());
  for (size_t i = 0; i < contents.segments.size(); ++i) {
    const LoadedSegment& loaded = *contents.segments[i];
    PageSource* pages = pages_to_copy != 0 ? state_->copies[i].get() : nullptr;
    if (pages == nullptr) pages = &state_->readers[i].emplace(state_->pool, loaded.entry.file);
    state_->segments.emplace_back(loaded.top, *pages, loaded.deleted, texts);
  }
  for (const auto& pending : contents.pending) {
    state_->segments.emplace_back(pending->top, pending->file, nullptr, texts);
  }
}

IndexSnapshot::IndexSnapshot(IndexSnapshot&&) noexcept = default;
IndexSnapshot& IndexSnapshot::operator=(IndexSnapshot&&) noexcept = default;
IndexSnapshot::~IndexSnapshot() = default;

std::span<const Segment> IndexSnapshot::segments() const { return state_->segments; }

const Schema& IndexSnapshot::schema() const { return state_->current.contents->columns->schema; }

std::pair<uint32_t, uint32_t> IndexSnapshot::table_pages(size_t segment) const {
  const PageDirectoryTop& directory = state_->segments[segment].top().directory;
  return {directory.first_block, directory.last_block};
}

VisibilitySlot* IndexSnapshot::visibility_slot(size_t segment) const {
  const auto& loaded = state_->current.contents->segments;
  return segment < loaded.size() ? loaded[segment]->visibility.get() : nullptr;
}

bool IndexSnapshot::saw_deletions() const {
  return read_metapage(state_->index).deletion_counter !=
         state_->current.contents->meta.deletion_counter;
}

std::shared_ptr<const IndexContents> IndexSnapshot::keep() {
  release_idle_pages();
  return contents();
}

std::shared_ptr<const IndexContents> IndexSnapshot::contents() const {
  return state_->current.contents;
}

bool IndexSnapshot::has(const IndexContents& contents) const {
  return state_->current.contents.get() == &contents;
}

void IndexSnapshot::release_idle_pages() {
  state_->pool.release_idle_pages();
  state_->current.guard.hold_until_transaction_ends();
}

}  // namespace winnow
