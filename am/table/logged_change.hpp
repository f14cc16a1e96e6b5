// Deletes or updates a stub, and logs an old key that heap's code could not take from it. These are
// PostgreSQL C, and may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/tableam.h"
}

namespace winnow {

// The arguments that heap_delete() and heap_update() share. The table is logically logged, and the
// caller has the stub's buffer pinned.
struct LoggedChange {
  Relation table;
  ItemPointer tid;
  HeapTuple old_key;
  CommandId command;
  Snapshot crosscheck;
  bool wait;
  TM_FailureData* failure;
};

TM_Result delete_with_old_key(const LoggedChange& change, bool moves_partition);

// `row` gets the header and the TID of the new version, and so tells whether the update was HOT.
TM_Result update_with_old_key(const LoggedChange& change, HeapTuple row, LockTupleMode mode,
                              bool may_be_hot);

}  // namespace winnow
