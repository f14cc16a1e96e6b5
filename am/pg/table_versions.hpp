// The differences between the supported PostgreSQL versions that only the table access method
// meets.
#pragma once

#include "am/pg/versions.hpp"

#if PG_VERSION_NUM >= 160000
#define WINNOW_UPDATE_INDEXES TU_UpdateIndexes
#define WINNOW_INDEXED_COLUMN_SETS \
  &RelationData::rd_hotblockingattr, &RelationData::rd_summarizedattr
#define WINNOW_HAS_INDEXED_COLUMN_SETS(rel) ((rel)->rd_attrsvalid)
#define WINNOW_DEAD_TUPLES(statistics) ((statistics)->dead_tuples)
#define WINNOW_NEXT_SORTED_DATUM(sort, value, is_null) \
  tuplesort_getdatum(sort, true, false, value, is_null, nullptr)
#else
#define WINNOW_UPDATE_INDEXES bool
#define WINNOW_INDEXED_COLUMN_SETS &RelationData::rd_indexattr
#define WINNOW_HAS_INDEXED_COLUMN_SETS(rel) ((rel)->rd_indexattr != nullptr)
#define WINNOW_DEAD_TUPLES(statistics) ((statistics)->n_dead_tuples)
#define WINNOW_NEXT_SORTED_DATUM(sort, value, is_null) \
  tuplesort_getdatum(sort, true, value, is_null, nullptr)
#endif

// Before 17 the replay of every prune record takes a cleanup lock.
#if PG_VERSION_NUM >= 170000
#define WINNOW_PRUNE_RECORD XLOG_HEAP2_PRUNE_VACUUM_SCAN
#define WINNOW_PRUNE_TAKES_CLEANUP_LOCK(record) ((record).flags = XLHP_CLEANUP_LOCK)
#else
#define WINNOW_PRUNE_RECORD XLOG_HEAP2_PRUNE
#define WINNOW_PRUNE_TAKES_CLEANUP_LOCK(record) ((void)0)
#endif

#if PG_VERSION_NUM >= 180000
#define WINNOW_BEGIN_INDEX_SCAN(table, index, snapshot, keys) \
  index_beginscan(table, index, snapshot, nullptr, keys, 0)
#else
#define WINNOW_BEGIN_INDEX_SCAN(table, index, snapshot, keys) \
  index_beginscan(table, index, snapshot, keys, 0)
#endif
