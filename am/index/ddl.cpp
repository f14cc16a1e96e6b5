#include "am/index/ddl.hpp"

#include "am/index/dictionary_check.hpp"
#include "am/index/dictionary_links.hpp"
#include "am/index/handler.hpp"
#include "am/index/options.hpp"
#include "am/index/partition_column.hpp"
#include "am/index/partition_rebuild.hpp"
#include "am/index/precedence.hpp"
#include "am/values/index_columns.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

object_access_hook_type previous_hook = nullptr;

bool describes_winnow_index(const FormData_pg_class& relation) {
  return (relation.relkind == RELKIND_INDEX || relation.relkind == RELKIND_PARTITIONED_INDEX) &&
         relation.relam >= FirstNormalObjectId && is_winnow_method(relation.relam);
}

// The relcache knows a relation that is being made before the catalogs show it.
bool is_any_winnow_index(Oid oid) {
  Relation relation = RelationIdGetRelation(oid);
  if (relation == nullptr) return false;
  const bool is_winnow = describes_winnow_index(*relation->rd_rel);
  RelationClose(relation);
  return is_winnow;
}

// The OIDs of the relations whose row of pg_class passes the test.
template <class Test>
List* relations_where(const Test& test) {
  List* relations = NIL;
  Relation catalog = table_open(RelationRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 0, nullptr);
  while (HeapTuple tuple = systable_getnext(scan)) {
    const auto* row = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
    if (test(*row)) relations = lappend_oid(relations, row->oid);
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return relations;
}

// Whether the index takes the place of one with the same definition, in ALTER COLUMN TYPE or
// REINDEX CONCURRENTLY.
bool is_replacement(Relation index, bool is_internal) {
  if (is_internal) return !index->rd_rel->relispartition;
  return !index->rd_index->indisready &&
         strstr(RelationGetRelationName(index), "_ccnew") != nullptr;
}

// index_create() calls this just before it makes the index visible and checks its columns' options,
// so both are done here first.
void on_index_created(Oid oid, bool is_internal) {
  CommandCounterIncrement();
  Relation index = index_open(oid, NoLock);
  Relation table = table_open(index->rd_index->indrelid, NoLock);
  const bool is_restored = is_internal && restore_partition_options(index);
  for (AttrNumber column = 1; column <= IndexRelationGetNumberOfKeyAttributes(index); ++column) {
    index_opclass_options(index, column, get_attoptions(oid, column), true);
  }
  check_partition_column(index);
  link_dictionaries(oid);
  check_new_dictionaries(table, oid, !is_internal);
  // No build will check the types of its columns.
  if (index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX) {
    pg_entry([&] { IndexColumns::of(index); });
  }
  if (!is_restored && !is_replacement(index, is_internal)) place_new_index(table, index);
  table_close(table, NoLock);
  index_close(index, NoLock);
}

void on_object_access(ObjectAccessType access, Oid catalog, Oid object, int part, void* argument) {
  if (previous_hook != nullptr) previous_hook(access, catalog, object, part, argument);
  if (catalog != RelationRelationId || part != 0) return;
  if (access == OAT_POST_CREATE && is_any_winnow_index(object)) {
    on_index_created(object, static_cast<ObjectAccessPostCreate*>(argument)->is_internal);
  } else if (access == OAT_DROP &&
             static_cast<ObjectAccessDrop*>(argument)->dropflags == PERFORM_DELETION_INTERNAL &&
             get_rel_relispartition(object) && is_any_winnow_index(object)) {
    remember_partition_options(object);
  }
}

// The command has locked every table that has the column: the one named, those of a composite type,
// and their descendants.
void on_column_renamed(const RenameStmt* rename) {
  const Oid named = RangeVarGetRelid(rename->relation, NoLock, true);
  if (!OidIsValid(named)) return;
  List* roots = list_make1_oid(named);
  if (get_rel_relkind(named) == RELKIND_COMPOSITE_TYPE) {
    const Oid type = get_rel_type_id(named);
    roots = relations_where([&](const FormData_pg_class& row) { return row.reloftype == type; });
  }
  ListCell* root;
  foreach (root, roots) {
    ListCell* member;
    foreach (member, find_all_inheritors(lfirst_oid(root), NoLock, nullptr)) {
      Relation table = relation_open(lfirst_oid(member), AccessShareLock);
      ListCell* index;
      foreach (index, all_winnow_indexes(table)) {
        follow_partition_column(lfirst_oid(index), rename->subname, rename->newname);
      }
      relation_close(table, NoLock);
    }
  }
}

void on_rename(const RenameStmt* rename) {
  if (rename->renameType == OBJECT_COLUMN || rename->renameType == OBJECT_ATTRIBUTE) {
    on_column_renamed(rename);
  } else if (rename->renameType == OBJECT_TSDICTIONARY) {
    follow_renamed_dictionaries();
  } else if (rename->renameType == OBJECT_SCHEMA) {
    follow_renamed_dictionaries(get_namespace_oid(rename->newname, false));
  }
}

bool changes_option(const AlterTableStmt* alter, const char* name) {
  ListCell* cell;
  foreach (cell, alter->cmds) {
    const AlterTableCmd* command = lfirst_node(AlterTableCmd, cell);
    if (command->subtype != AT_SetRelOptions && command->subtype != AT_ResetRelOptions) continue;
    ListCell* option;
    foreach (option, castNode(List, command->def)) {
      if (strcmp(lfirst_node(DefElem, option)->defname, name) == 0) return true;
    }
  }
  return false;
}

void on_alter(const AlterTableStmt* alter) {
  const bool is_split = changes_option(alter, kPartitionOption);
  const bool is_moved = changes_option(alter, kPrecedenceOption) || changes_option(alter, "k1") ||
                        changes_option(alter, "b");
  if (!is_split && !is_moved) return;
  const Oid oid = RangeVarGetRelid(alter->relation, NoLock, true);
  if (!OidIsValid(oid) || !is_any_winnow_index(oid)) return;
  Relation table = table_open(IndexGetRelation(oid, false), AccessShareLock);
  Relation index = index_open(oid, AccessShareLock);
  if (is_split) check_partition_column(index);
  if (is_moved) place_altered_index(table, oid);
  index_close(index, NoLock);
  table_close(table, NoLock);
}

void adopt_dictionaries(Relation table, Oid oid) {
  const List* dictionaries = named_dictionaries(oid);
  if (dictionaries == NIL) return;
  if (list_member_oid(dictionaries, InvalidOid)) {
    ereport(WARNING, errcode(ERRCODE_UNDEFINED_OBJECT),
            errmsg("a text search dictionary of index \"%s\" is missing or ambiguous",
                   get_rel_name(oid)),
            errhint("Create the index again, and name each dictionary with its schema."));
    return;
  }
  LockRelation(table, ShareUpdateExclusiveLock);
  Relation index = try_index_open(oid, ShareUpdateExclusiveLock);
  if (index == nullptr) return;
  link_dictionaries(oid);
  if (is_winnow_index(index) && index->rd_index->indisready && !RELATION_IS_OTHER_TEMP(index)) {
    pg_entry([&] { record_dictionaries(index); });
  }
  index_close(index, NoLock);
}

}  // namespace

void register_index_ddl() { previous_hook = std::exchange(object_access_hook, on_object_access); }

void follow_command(Node* command) {
  if (IsA(command, RenameStmt)) {
    on_rename(castNode(RenameStmt, command));
  } else if (IsA(command, AlterObjectSchemaStmt)) {
    const ObjectType moved = castNode(AlterObjectSchemaStmt, command)->objectType;
    if (moved == OBJECT_TSDICTIONARY || moved == OBJECT_EXTENSION) follow_renamed_dictionaries();
  } else if (IsA(command, AlterTSDictionaryStmt)) {
    follow_altered_dictionary(
        get_ts_dict_oid(castNode(AlterTSDictionaryStmt, command)->dictname, false));
  } else if (IsA(command, AlterTableStmt)) {
    on_alter(castNode(AlterTableStmt, command));
  }
}

void adopt_existing_indexes() {
  List* tables = NIL;
  ListCell* cell;
  foreach (cell, relations_where(describes_winnow_index)) {
    tables = lappend_oid(tables, IndexGetRelation(lfirst_oid(cell), true));
  }
  list_sort(tables, list_oid_cmp);
  list_deduplicate_oid(tables);
  foreach (cell, tables) {
    Relation table = try_relation_open(lfirst_oid(cell), AccessShareLock);
    if (table == nullptr) continue;
    ListCell* index;
    foreach (index, all_winnow_indexes(table)) {
      adopt_dictionaries(table, lfirst_oid(index));
      follow_partition_column(lfirst_oid(index));
    }
    pin_precedence(table);
    relation_close(table, AccessShareLock);
  }
}

}  // namespace winnow
