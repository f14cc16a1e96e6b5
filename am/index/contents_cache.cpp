#include "am/index/contents_cache.hpp"

#include <algorithm>
#include <unordered_map>

#include "am/index/pending_list.hpp"
#include "am/index/segment_verdicts.hpp"
#include "am/pg/versions.hpp"

extern "C" {
#include "utils/rel.h"
}

namespace winnow {
namespace {

constexpr size_t kCacheBytes = size_t{32} << 20;

// Each pending segment has at least this many times the bytes of the next, so there are few of them
// and a new row is indexed again only a few times.
constexpr size_t kPendingRatio = 4;
constexpr size_t kSmallestPendingSegment = 2048;

// The build id alone is not enough: SET TABLESPACE copies it, and the copy may be rolled back.
struct CachedIndex {
  Oid tablespace = InvalidOid;
  Oid file_number = InvalidOid;
  std::shared_ptr<const IndexContents> contents;
  size_t bytes = 0;
  uint64_t last_use = 0;
};

std::unordered_map<Oid, CachedIndex> cache;
size_t cached_bytes = 0;
uint64_t uses = 0;

size_t memory_used(const IndexContents& contents) {
  size_t bytes = sizeof contents;
  for (const auto& segment : contents.segments) {
    bytes += segment->top->memory_used() + (segment->deleted ? segment->deleted->memory_used() : 0);
  }
  for (const auto& segment : contents.pending) {
    bytes += segment->top->memory_used() + segment->rows.size() +
             segment->file.page_count() * kPageBytes;
  }
  return bytes;
}

std::shared_ptr<const IndexContents> recall(Relation index, uint64_t build_id) {
  const auto found = cache.find(RelationGetRelid(index));
  if (found == cache.end()) return nullptr;
  CachedIndex& cached = found->second;
  cached.last_use = ++uses;
  const bool same =
      std::pair(cached.tablespace, cached.file_number) == WINNOW_RELATION_FILE(index) &&
      cached.contents->meta.build_id == build_id;
  return same ? cached.contents : nullptr;
}

void remember(Relation index, std::shared_ptr<const IndexContents> contents) {
  const auto [tablespace, file_number] = WINNOW_RELATION_FILE(index);
  const size_t bytes = memory_used(*contents);
  CachedIndex& cached = cache[RelationGetRelid(index)];
  cached_bytes += bytes - cached.bytes;
  cached = {tablespace, file_number, std::move(contents), bytes, ++uses};
  while (cached_bytes > kCacheBytes && cache.size() > 1) {
    const auto oldest = std::min_element(cache.begin(), cache.end(), [](auto& a, auto& b) {
      return a.second.last_use < b.second.last_use;
    });
    cached_bytes -= oldest->second.bytes;
    cache.erase(oldest);
  }
}

std::vector<std::shared_ptr<const LoadedSegment>> load_segments(Relation index, SegmentList list,
                                                                const IndexContents* old,
                                                                const Schema& schema) {
  std::unordered_map<Owner, std::shared_ptr<const LoadedSegment>> known;
  if (old != nullptr) {
    for (const auto& segment : old->segments) known.emplace(segment->entry.id(), segment);
  }
  std::vector<std::shared_ptr<const LoadedSegment>> segments;
  PagePool pool(index);
  for (SegmentEntry& entry : list.segments) {
    std::shared_ptr<const LoadedSegment> segment = known[entry.id()];
    if (!segment || segment->entry.deleted_file.owner() != entry.deleted_file.owner()) {
      FileReader reader(pool, entry.file);
      auto top = segment ? segment->top : read_top(reader, entry.summary, schema);
      auto deleted = read_deleted_docs(index, entry);
      auto verdicts =
          segment ? segment->verdicts : std::make_shared<SegmentVerdicts>(top->doc_count);
      segment = std::make_shared<const LoadedSegment>(
          LoadedSegment{std::move(entry), std::move(top), std::move(deleted), std::move(verdicts)});
    }
    segments.push_back(std::move(segment));
  }
  return segments;
}

void add_pending_segment(IndexContents& contents, std::vector<uint8_t> rows) {
  auto& pending = contents.pending;
  while (!pending.empty() && pending.back()->rows.size() <
                                 std::max(kPendingRatio * rows.size(), kSmallestPendingSegment)) {
    rows.insert(rows.begin(), pending.back()->rows.begin(), pending.back()->rows.end());
    pending.pop_back();
  }
  const Schema& schema = contents.columns->schema;
  SegmentBuilder builder(schema);
  add_pending_rows(builder, rows);
  auto segment = std::make_shared<PendingSegment>();
  segment->top = read_top(segment->file, builder.finish(segment->file), schema);
  segment->rows = std::move(rows);
  pending.push_back(std::move(segment));
}

}  // namespace

GuardedContents current_contents(Relation index) {
  LockedMetapage meta(index, LockedBlock::Mode::Read);
  std::shared_ptr<const IndexContents> old = recall(index, meta->build_id);
  const bool same_list = old && old->meta.segment_list.owner == meta->segment_list.owner;
  const bool same_head = old && old->meta.pending.head == meta->pending.head;
  if (same_list && same_head && old->meta.pending.tail == meta->pending.tail &&
      old->meta.deletion_counter == meta->deletion_counter) {
    return {std::move(old), {index, meta.unlock()}};
  }

  // Only copying happens under the lock, which keeps writers waiting.
  SegmentList list;
  if (!same_list) list = SegmentList::read(index, meta);
  std::vector<uint8_t> rows =
      read_pending_rows(index, meta, same_head ? old->meta.pending.tail : meta->pending.head);
  ReaderGuard guard(index, meta.unlock());

  if (!old) warn_if_analysis_drifted(index, meta->analysis);
  auto contents = std::make_shared<IndexContents>();
  contents->meta = *meta;
  contents->columns = old ? old->columns : IndexColumns::of(index);
  contents->segments =
      same_list ? old->segments
                : load_segments(index, std::move(list), old.get(), contents->columns->schema);
  if (same_head) contents->pending = old->pending;
  if (!rows.empty()) add_pending_segment(*contents, std::move(rows));
  remember(index, contents);
  return {std::move(contents), std::move(guard)};
}

void forget_contents(Relation index) {
  if (const auto entry = cache.extract(RelationGetRelid(index)))
    cached_bytes -= entry.mapped().bytes;
}

void forget_verdicts() {
  for (const auto& [index, cached] : cache) {
    for (const auto& segment : cached.contents->segments) segment->verdicts->clear();
  }
}

}  // namespace winnow
