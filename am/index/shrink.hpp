// Gives an index's free pages back to the file system: moves segments toward the start of the file,
// and cuts off its end.
#pragma once

#include "am/index/merge.hpp"

namespace winnow {

// Whether much of the file holds no segment, and its table's vacuum_truncate allows cutting it.
bool should_shrink(Relation index);

// Afterwards the last block in use is little past what the segments need, unless readers keep
// retired pages in the way or a segment is too large for the room below it.
void move_segments_down(const MergeLock& lock, const MergePacer& pace);

// Whether truncate_index() would gain enough to be worth its lock.
bool has_free_end(Relation index);

// The caller holds AccessExclusiveLock on the index.
void truncate_index(Relation index);

}  // namespace winnow
