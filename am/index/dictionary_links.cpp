#include "am/index/dictionary_links.hpp"

#include "am/analysis/dictionary_contents.hpp"
#include "am/analysis/dictionary_names.hpp"
#include "am/index/precedence.hpp"
#include "am/index/stored_options.hpp"
#include "am/pg/versions.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_ts_dict.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

constexpr const char* kOption = "dictionaries";

// A List of C strings.
List* names_in(Oid index, int column) {
  const char* value = column_option(index, column, kOption);
  if (value == nullptr) return NIL;
  return pg_entry([&] {
    AnalyzerSpec spec;
    spec.set(kOption, value);
    List* names = NIL;
    for (const std::string& name : spec.dictionaries) {
      names = pg_call([&] { return lappend(names, pstrdup(name.c_str())); });
    }
    return names;
  });
}

// 0 if the index is gone.
int column_count(Oid index) {
  return static_cast<int>(
      GetSysCacheOid1(INDEXRELID, Anum_pg_index_indnkeyatts, ObjectIdGetDatum(index)));
}

// Gives each name that of the dictionary which `resolve` returns for it, if any.
template <class Resolve>
void rewrite_names(Oid index, const Resolve& resolve) {
  for (int column = 0; column < column_count(index); ++column) {
    StringInfoData list;
    initStringInfo(&list);
    bool is_changed = false;
    ListCell* cell;
    foreach (cell, names_in(index, column)) {
      const auto* old_name = static_cast<const char*>(lfirst(cell));
      const Oid dictionary = resolve(old_name);
      const char* name = OidIsValid(dictionary) ? dictionary_name(dictionary) : old_name;
      is_changed = is_changed || strcmp(name, old_name) != 0;
      appendStringInfo(&list, "%s%s", list.len == 0 ? "" : ", ", name);
    }
    if (!is_changed) continue;
    CacheInvalidateRelcacheByRelid(IndexGetRelation(index, false));  // plans hold the names
    set_column_option(index, column, kOption, list.data);
  }
}

// The rows of pg_depend from relations to dictionaries, by one of its two indexes. Returns the
// other end of each. With InvalidOid for a dictionary, the rows of all of them.
List* scan_links(bool by_index, Oid object) {
  ScanKeyData keys[2];
  ScanKeyInit(&keys[0], by_index ? Anum_pg_depend_classid : Anum_pg_depend_refclassid,
              BTEqualStrategyNumber, F_OIDEQ,
              ObjectIdGetDatum(by_index ? RelationRelationId : TSDictionaryRelationId));
  ScanKeyInit(&keys[1], by_index ? Anum_pg_depend_objid : Anum_pg_depend_refobjid,
              BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
  Relation catalog = table_open(DependRelationId, AccessShareLock);
  SysScanDesc scan =
      systable_beginscan(catalog, by_index ? DependDependerIndexId : DependReferenceIndexId, true,
                         nullptr, OidIsValid(object) ? 2 : 1, keys);
  List* ends = NIL;
  while (HeapTuple tuple = systable_getnext(scan)) {
    const auto* link = reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple));
    if (link->classid == RelationRelationId && link->refclassid == TSDictionaryRelationId) {
      ends = lappend_oid(ends, by_index ? link->refobjid : link->objid);
    }
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  list_sort(ends, list_oid_cmp);
  list_deduplicate_oid(ends);
  return ends;
}

List* linked_dictionaries(Oid index) { return scan_links(true, index); }
List* linked_indexes(Oid dictionary) { return scan_links(false, dictionary); }

List* with_subdictionaries(const List* dictionaries) {
  List* all = list_concat_unique_oid(NIL, dictionaries);
  for (int i = 0; i < list_length(all); ++i) {
    all = list_append_unique_oid(all, subdictionary_of(list_nth_oid(all, i)));
  }
  return list_delete_oid(all, InvalidOid);
}

// ALTER SCHEMA takes no lock of its own. This one conflicts with nothing of PostgreSQL's.
void lock_schema_name(Oid schema, LOCKMODE mode) {
  LockDatabaseObject(NamespaceRelationId, schema, 1, mode);
}

// Until the transaction ends, and others can see the dependency, the name stays what it is.
Oid lock_dictionary(const char* name) {
  for (;;) {
    const Oid dictionary = find_dictionary(name, false);
    LockDatabaseObject(TSDictionaryRelationId, dictionary, 0, AccessShareLock);
    if (find_dictionary(name, false) != dictionary) continue;
    lock_schema_name(dictionary_schema(dictionary), AccessShareLock);
    if (find_dictionary(name, false) == dictionary) return dictionary;
  }
}

// False if the index has been dropped meanwhile.
bool lock_table_of(Oid index, LOCKMODE mode) {
  const Oid table = IndexGetRelation(index, true);
  if (OidIsValid(table)) LockRelationOid(table, mode);
  return column_count(index) > 0;
}

void record_links(Oid index) {
  deleteDependencyRecordsForClass(RelationRelationId, index, TSDictionaryRelationId,
                                  DEPENDENCY_NORMAL);
  const ObjectAddress from = {RelationRelationId, index, 0};
  ListCell* cell;
  foreach (cell, with_subdictionaries(named_dictionaries(index))) {
    LockDatabaseObject(TSDictionaryRelationId, lfirst_oid(cell), 0, AccessShareLock);
    const ObjectAddress to = {TSDictionaryRelationId, lfirst_oid(cell), 0};
    recordDependencyOn(&from, &to, DEPENDENCY_NORMAL);
  }
  CommandCounterIncrement();
}

// The linked dictionaries that the options no longer lead to.
List* lost_dictionaries(Oid index) {
  return list_difference_oid(linked_dictionaries(index),
                             with_subdictionaries(named_dictionaries(index)));
}

const char* without_schema(const char* name) {
  bool is_quoted = false;
  for (const char* at = name; *at != '\0'; ++at) {
    if (*at == '"') is_quoted = !is_quoted;
    if (*at == '.' && !is_quoted) return at + 1;
  }
  return name;
}

// One command either moves dictionaries that keep their own names, or renames one. With a thesaurus
// its subdictionary is lost too.
Oid find_renamed(const char* old_name, const List* lost) {
  List* candidates = list_copy(lost);
  for (int i = 0; i < list_length(lost); ++i) {
    const Oid dictionary = list_nth_oid(lost, i);
    if (strcmp(without_schema(dictionary_name(dictionary)), without_schema(old_name)) == 0) {
      return dictionary;
    }
    candidates = list_delete_oid(candidates, subdictionary_of(dictionary));
  }
  return list_length(candidates) == 1 ? linitial_oid(candidates) : InvalidOid;
}

}  // namespace

List* named_dictionaries(Oid index) {
  List* dictionaries = NIL;
  for (int column = 0; column < column_count(index); ++column) {
    ListCell* cell;
    foreach (cell, names_in(index, column)) {
      dictionaries =
          lappend_oid(dictionaries, find_dictionary(static_cast<const char*>(lfirst(cell)), true));
    }
  }
  return dictionaries;
}

void link_dictionaries(Oid index) {
  if (named_dictionaries(index) == NIL) return;
  rewrite_names(index, lock_dictionary);
  record_links(index);
}

// PostgreSQL runs CREATE INDEX as the table's owner, who in a restore has no privileges yet, so
// those of the role that gave the command will do too. What the table uses already needs none,
// which lets REINDEX CONCURRENTLY make its copy.
void check_new_dictionaries(Relation table, Oid index, bool check_rights) {
  List* dictionaries = named_dictionaries(index);
  if (dictionaries == NIL) return;
  ListCell* cell;
  foreach (cell, list_delete_oid(all_winnow_indexes(table), index)) {
    dictionaries = list_difference_oid(dictionaries, linked_dictionaries(lfirst_oid(cell)));
  }
  foreach (cell, dictionaries) {
    const Oid schema = dictionary_schema(lfirst_oid(cell));
    if (isAnyTempNamespace(schema) && !(isTempNamespace(schema) && table->rd_islocaltemp)) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("only an index of a temporary table can use a temporary dictionary"));
    }
    if (check_rights && !WINNOW_MAY_USE_SCHEMA(schema, GetOuterUserId())) {
      check_dictionary_usage(lfirst_oid(cell), GetUserId());
    }
  }
}

void follow_renamed_dictionaries(Oid schema) {
  if (OidIsValid(schema)) lock_schema_name(schema, AccessExclusiveLock);
  ListCell* cell;
  foreach (cell, linked_indexes(InvalidOid)) {
    const Oid index = lfirst_oid(cell);
    if (!list_member_oid(named_dictionaries(index), InvalidOid)) continue;
    // As when a column is renamed: a running statement has the old name.
    if (!lock_table_of(index, AccessExclusiveLock)) continue;
    const List* lost = lost_dictionaries(index);
    rewrite_names(index, [&](const char* name) {
      const Oid dictionary = find_dictionary(name, true);
      return OidIsValid(dictionary) ? dictionary : find_renamed(name, lost);
    });
  }
}

void follow_altered_dictionary(Oid dictionary) {
  if (!OidIsValid(subdictionary_of(dictionary))) return;
  ListCell* cell;
  foreach (cell, linked_indexes(dictionary)) {
    if (lock_table_of(lfirst_oid(cell), ShareUpdateExclusiveLock)) record_links(lfirst_oid(cell));
  }
}

}  // namespace winnow
