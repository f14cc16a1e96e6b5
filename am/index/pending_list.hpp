// The rows that are in no segment yet: a short stream of bytes that writers append to.
//
// A row is its size, its CRC and a RowWriter's bytes, and may span pages.
#pragma once

#include <vector>

#include "am/index/segment_list.hpp"
#include "am/segment/builder.hpp"

namespace winnow {

// Every connection indexes the list in memory for itself, so it is sealed at this size.
inline constexpr size_t kPendingListBytes = 192 * 1024;

// A larger row goes straight into a segment.
inline constexpr size_t kLargestPendingRow = 96 * 1024;

// Returns the list's new size, or nothing if it has no room until it is sealed.
std::optional<size_t> append_pending_row(Relation index, Bytes row);

// Copies the rows from the stream position `from`, which starts one, to the end of the list.
std::vector<uint8_t> read_pending_rows(Relation index, const LockedMetapage& meta, uint64_t from);

// Leaves out those that are marked as deleted.
void add_pending_rows(SegmentBuilder& builder, Bytes rows);

// Turns the rows now in the list, and `extra_row` unless it is empty, into a segment. Writers go on
// appending meanwhile.
void seal_pending_list(const SealLock& lock, Bytes extra_row = {});

// For when there is no room for a seal. Asks about each row that is not marked as deleted yet,
// marks it in place if it is dead, and returns how many were.
uint64_t delete_pending_rows(const SealLock& lock, const std::function<bool(Tid)>& is_dead);

}  // namespace winnow
