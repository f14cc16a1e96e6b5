#include "am/index/partition_rebuild.hpp"

#include "am/analysis/text_options.hpp"
#include "am/index/stored_options.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/partition.h"
#include "catalog/pg_index.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

struct DroppedIndex {
  SubTransactionId dropped_in;  // a command that fails leaves its entries behind
  Oid table;
  const char* topmost;
  List* options;
  List* columns;  // a List of options for each
};

// Those of this transaction that have not been made again.
List* dropped = NIL;

// Of all that is made again, only the topmost index keeps its name.
const char* topmost_name(Oid index) {
  return get_rel_name(llast_oid(get_partition_ancestors(index)));
}

const DroppedIndex* take_predecessor(Relation index) {
  ListCell* cell;
  foreach (cell, dropped) {
    const auto* old = static_cast<const DroppedIndex*>(lfirst(cell));
    if (old->table == index->rd_index->indrelid &&
        old->dropped_in == GetCurrentSubTransactionId() &&
        strcmp(old->topmost, topmost_name(RelationGetRelid(index))) == 0) {
      dropped = list_delete_cell(dropped, cell);
      return old;
    }
  }
  return nullptr;
}

}  // namespace

void remember_partition_options(Oid index) {
  const int column_count = DatumGetInt16(
      GetSysCacheOid1(INDEXRELID, Anum_pg_index_indnkeyatts, ObjectIdGetDatum(index)));
  MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
  if (dropped == NIL) {
    auto* forget = palloc0_object(MemoryContextCallback);
    forget->func = [](void*) { dropped = NIL; };
    MemoryContextRegisterResetCallback(TopTransactionContext, forget);
  }
  auto* old = palloc_object(DroppedIndex);
  *old = {.dropped_in = GetCurrentSubTransactionId(),
          .table = IndexGetRelation(index, false),
          .topmost = topmost_name(index),
          .options = index_options(index),
          .columns = NIL};
  for (int column = 0; column < column_count; ++column) {
    old->columns = lappend(old->columns, column_options(index, column));
  }
  dropped = lappend(dropped, old);
  MemoryContextSwitchTo(caller);
}

bool restore_partition_options(Relation index) {
  const DroppedIndex* old = index->rd_rel->relispartition ? take_predecessor(index) : nullptr;
  if (old == nullptr) return false;
  replace_index_options(RelationGetRelid(index), old->options);
  for (int column = 0; column < list_length(old->columns); ++column) {
    // The new type may not be text.
    if (!pg_entry([&] { return is_text_column(index, column); })) continue;
    replace_column_options(RelationGetRelid(index), column,
                           list_nth_node(List, old->columns, column));
  }
  return true;
}

}  // namespace winnow
