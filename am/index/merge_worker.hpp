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

// The same, for cutting the file down, if much of it is free. Do not hold the merge lock.
void request_shrink_if_due(Relation index);

void register_merge_worker();

}  // namespace winnow
