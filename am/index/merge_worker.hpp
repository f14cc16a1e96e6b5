// The background worker that merges for writers and shrinks files: one a database at most, and only
// while there is work.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// The setting winnow.background_merge.
bool writers_may_start_merges();

// Marks the index for the worker, and starts one if none runs. Never waits for it. False if no
// worker slot is free.
bool request_background_merge(Relation index);

// What may have left much of the file free. A cut cancels queries on standbys, which a primary that
// only inserts must never do.
enum class ShrinkCause : uint8_t {
  Inserts,      // never cut for this: later inserts will fill the room
  Maintenance,  // cut unless the server has a standby
  Deletes,      // cut, now or at a later call
};

// The same, for cutting the file down, if much of it is free. A temporary index is cut at once. Do
// not hold the merge lock.
void request_shrink_if_due(Relation index, ShrinkCause cause);

void register_merge_worker();

}  // namespace winnow
