// Opens the winnow index that a function is given. Plain C.
#pragma once

#include "am/index/handler.hpp"
#include "am/pg/boundary.hpp"
#include "am/pg/citus_catalog.hpp"

extern "C" {
#include "access/genam.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace winnow {

[[noreturn]] inline void raise_not_winnow(Oid relation) {
  const char* name = get_rel_name(relation);
  if (name == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
            errmsg("relation with OID %u does not exist", relation));
  }
  ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a winnow index", name));
}

inline void check_readable(Relation index) {
  if (RELATION_IS_OTHER_TEMP(index)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot access temporary indexes of other sessions"));
  }
  if (!RelationIsPermanent(index) && RecoveryInProgress()) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot access temporary or unlogged relations during recovery"));
  }
  if (!index->rd_index->indisvalid) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("index \"%s\" is not valid", RelationGetRelationName(index)),
            errhint("Wait for its build to finish, or REINDEX it."));
  }
}

// Calls visit(table, index), which is C++, for the index or for each of its partitions.
template <class Visit>
void for_each_index(Oid index_id, LOCKMODE lock, const Visit& visit) {
  check_stack_depth();
  const Oid table_id = IndexGetRelation(index_id, true);
  if (!OidIsValid(table_id)) raise_not_winnow(index_id);
  Relation table = table_open(table_id, AccessShareLock);
  Relation index = index_open(index_id, lock);
  if (index->rd_index->indrelid != table_id || !is_winnow_method(index->rd_rel->relam)) {
    raise_not_winnow(index_id);
  }
  refuse_citus_table(table_id);
  if (index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX) {
    const List* children = find_inheritance_children(index_id, NoLock);
    for (int i = 0; i < list_length(children); ++i) {
      for_each_index(list_nth_oid(children, i), lock, visit);
    }
  } else {
    check_readable(index);
    pg_entry([&] { visit(table, index); });
  }
  index_close(index, lock);
  table_close(table, AccessShareLock);
}

}  // namespace winnow
