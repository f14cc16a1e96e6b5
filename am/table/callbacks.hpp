// The callbacks in which a columnar table differs from a heap. All are PostgreSQL C, and may raise.
#pragma once

#include "am/pg/versions.hpp"

extern "C" {
#include "access/heapam.h"
#include "access/tableam.h"
}

namespace winnow {

inline const TableAmRoutine& heap_routine() { return *GetHeapamTableAmRoutine(); }

// load.cpp
void insert_row(Relation table, TupleTableSlot* slot, CommandId command, int options,
                BulkInsertState bulk);
void insert_rows(Relation table, TupleTableSlot** slots, int count, CommandId command, int options,
                 BulkInsertState bulk);
void finish_load(Relation table, int options);
void register_load_hooks();

// modify.cpp
TM_Result update_row(Relation table, ItemPointer tid, TupleTableSlot* slot, CommandId command,
                     Snapshot snapshot, Snapshot crosscheck, bool wait, TM_FailureData* failure,
                     LockTupleMode* lock_mode, WINNOW_UPDATE_INDEXES* update_indexes);
TM_Result delete_row(Relation table, ItemPointer tid, CommandId command, Snapshot snapshot,
                     Snapshot crosscheck, bool wait, TM_FailureData* failure, bool moves_partition);

// index_build.cpp
double scan_for_index_build(Relation table, Relation index, IndexInfo* info, bool allow_sync,
                            bool any_visible, bool progress, BlockNumber first_block,
                            BlockNumber block_count, IndexBuildCallback callback, void* state,
                            TableScanDesc scan);
void scan_for_index_validation(Relation table, Relation index, IndexInfo* info, Snapshot snapshot,
                               ValidateIndexState* state);

// rewrite.cpp
void rewrite_table(Relation old_table, Relation new_table, Relation index, bool use_sort,
                   TransactionId oldest_xmin, TransactionId* freeze_xid, MultiXactId* freeze_multi,
                   double* kept, double* removed, double* recently_dead);

// vacuum.cpp
void vacuum_table(Relation table, VacuumParams* parameters, BufferAccessStrategy strategy);
void count_unfreed_rows_as_dead(Relation table);

}  // namespace winnow
