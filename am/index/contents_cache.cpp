#include "am/index/contents_cache.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

#include "am/index/deleted_docs.hpp"
#include "am/index/pending_list.hpp"
#include "am/pg/versions.hpp"
#include "am/storage/pause_point.hpp"

extern "C" {
#include "access/xact.h"
#include "utils/inval.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// Past this size it keeps only what the last statements used. A hard limit would make a query over
// more partitions than fit evict each just before the next query needs it.
constexpr size_t kCacheBytes = size_t{32} << 20;
constexpr uint64_t kRecentStatements = 100;

// Each pending segment has at least this many times the bytes of the next, so there are few of them
// and a new row is indexed again only a few times.
constexpr size_t kPendingRatio = 4;
constexpr size_t kSmallestPendingSegment = 2048;

// The build id alone is not enough: SET TABLESPACE copies it, and the copy may be rolled back.
struct CachedIndex {
  Oid index = InvalidOid;
  std::pair<Oid, Oid> file;
  std::shared_ptr<const IndexContents> contents;
  size_t bytes = 0;
  uint64_t needed_until = 0;  // a count of `statements`
};

std::list<CachedIndex> cache;  // the most recently used first
std::unordered_map<Oid, std::list<CachedIndex>::iterator> by_index;
size_t cached_bytes = 0;
uint64_t statements = 0;  // that have used the cache
TimestampTz statement_start = 0;

void erase(Oid index) {
  if (const auto entry = by_index.extract(index)) {
    cached_bytes -= entry.mapped()->bytes;
    cache.erase(entry.mapped());
  }
}

void evict() {
  while (cached_bytes + memory_of_field_tops() > kCacheBytes && !cache.empty() &&
         cache.back().needed_until <= statements) {
    erase(cache.back().index);
  }
}

// The index may have been dropped, and one statement can drop any number.
void offer_for_eviction(Datum /*argument*/, Oid index) {
  const auto found = by_index.find(index);
  if (found == by_index.end()) return;
  found->second->needed_until = 0;
  cache.splice(cache.end(), cache, found->second);
}

void count_statement() {
  if (statements == 0) pg_call([] { CacheRegisterRelcacheCallback(offer_for_eviction, 0); });
  const TimestampTz start = GetCurrentStatementStartTimestamp();
  if (std::exchange(statement_start, start) != start || statements == 0) ++statements;
}

size_t memory_used(const IndexContents& contents) {
  size_t bytes = sizeof contents;
  for (const auto& segment : contents.segments) {
    bytes += segment->top->memory_used() + (segment->deleted ? segment->deleted->memory_used() : 0);
  }
  for (const auto& segment : contents.pending) {
    bytes += segment->top->memory_used() + segment->file.page_count() * kPageBytes;
  }
  return bytes;
}

std::shared_ptr<const IndexContents> recall(Relation index, uint64_t build_id) {
  const auto found = by_index.find(RelationGetRelid(index));
  if (found == by_index.end()) return nullptr;
  CachedIndex& cached = *found->second;
  cached.needed_until = statements + kRecentStatements;
  cache.splice(cache.begin(), cache, found->second);
  const bool same =
      cached.file == WINNOW_RELATION_FILE(index) && cached.contents->meta.build_id == build_id;
  return same ? cached.contents : nullptr;
}

void remember(Relation index, std::shared_ptr<const IndexContents> contents) {
  const size_t bytes = memory_used(*contents);
  std::list<CachedIndex> entry{{RelationGetRelid(index), WINNOW_RELATION_FILE(index),
                                std::move(contents), bytes, statements + kRecentStatements}};
  erase(RelationGetRelid(index));
  by_index.emplace(RelationGetRelid(index), entry.begin());
  cache.splice(cache.begin(), entry);
  cached_bytes += bytes;
}

// False if VACUUM has since overwritten deleted docs that the list names.
bool load_segments(Relation index, SegmentList list, const IndexContents* old,
                   IndexContents& contents) {
  pause_point("contents: list read");
  std::unordered_map<Owner, std::shared_ptr<const LoadedSegment>> known;
  if (old != nullptr) {
    for (const auto& segment : old->segments) known.emplace(segment->entry.id(), segment);
  }
  PagePool pool(index);
  for (SegmentEntry& entry : list.segments) {
    std::shared_ptr<const LoadedSegment> segment = known[entry.id()];
    if (!segment || segment->entry.deleted_file.owner() != entry.deleted_file.owner() ||
        segment->entry.deleted_count != entry.deleted_count) {
      FileReader reader(pool, entry.file);
      auto top = segment ? segment->top : read_top(reader, entry.summary, contents.columns->schema);
      auto deleted = try_read_deleted_docs(index, entry);
      if (!deleted && entry.deleted_count != 0) {
        check_stored(read_metapage(index).deletion_counter != contents.meta.deletion_counter,
                     "a set of deleted docs is damaged");
        return false;
      }
      auto visibility = segment ? segment->visibility : std::make_shared<VisibilitySlot>();
      segment = std::make_shared<const LoadedSegment>(LoadedSegment{
          std::move(entry), std::move(top), std::move(deleted), std::move(visibility)});
    }
    contents.segments.push_back(std::move(segment));
  }
  return true;
}

// Drops the segments whose rows are to be indexed again with the new ones, [from, tail), and
// returns where they start.
uint64_t absorb_small_segments(std::vector<std::shared_ptr<PendingSegment>>& pending, uint64_t from,
                               uint64_t tail) {
  while (from < tail && !pending.empty() &&
         from - pending.back()->start <
             std::max<uint64_t>(kPendingRatio * (tail - from), kSmallestPendingSegment)) {
    from = pending.back()->start;
    pending.pop_back();
  }
  return from;
}

void add_pending_segment(IndexContents& contents, uint64_t start, Bytes rows) {
  const Schema& schema = contents.columns->schema;
  SegmentBuilder builder(schema);
  add_pending_rows(builder, rows);
  if (builder.row_count() == 0) return;
  auto segment = std::make_shared<PendingSegment>();
  segment->start = start;
  segment->top = read_top(segment->file, builder.finish(segment->file), schema);
  contents.pending.push_back(std::move(segment));
}

std::optional<GuardedContents> try_current_contents(Relation index) {
  LockedMetapage meta(index, LockedBlock::Mode::Read);
  std::shared_ptr<const IndexContents> old = recall(index, meta->build_id);
  const bool same_list = old && old->meta.segment_list.owner == meta->segment_list.owner;
  // VACUUM may have deleted pending rows in place.
  const bool same_head = old && old->meta.pending.head == meta->pending.head &&
                         old->meta.deletion_counter == meta->deletion_counter;
  if (same_list && same_head && old->meta.pending.tail == meta->pending.tail) {
    ReaderGuard guard(index, meta.unlock());
    evict();
    return GuardedContents{std::move(old), std::move(guard)};
  }

  // Only copying happens under the lock, which keeps writers waiting.
  SegmentList list;
  if (!same_list) list = SegmentList::read(index, meta);
  auto contents = std::make_shared<IndexContents>();
  uint64_t start = meta->pending.head;
  if (same_head) {
    contents->pending = old->pending;
    start = absorb_small_segments(contents->pending, old->meta.pending.tail, meta->pending.tail);
  }
  const std::vector<uint8_t> rows = read_pending_rows(index, meta, start);
  ReaderGuard guard(index, meta.unlock());

  if (!old) warn_if_analysis_drifted(index, meta->analysis);
  contents->meta = *meta;
  contents->columns = old ? old->columns : IndexColumns::of(index);
  if (same_list) {
    contents->segments = old->segments;
  } else if (!load_segments(index, std::move(list), old.get(), *contents)) {
    return std::nullopt;
  }
  if (!rows.empty()) add_pending_segment(*contents, start, rows);
  remember(index, contents);
  evict();
  return GuardedContents{std::move(contents), std::move(guard)};
}

}  // namespace

GuardedContents current_contents(Relation index) {
  count_statement();
  for (;;) {
    if (auto current = try_current_contents(index)) return std::move(*current);
    check_interrupts();
  }
}

void forget_contents(Relation index) { erase(RelationGetRelid(index)); }

}  // namespace winnow
