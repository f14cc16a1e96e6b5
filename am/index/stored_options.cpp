#include "am/index/stored_options.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

// A catalog column that holds options.
struct Place {
  Oid catalog;
  SysCacheIdentifier cache;
  int attribute;
};

constexpr Place kOfIndex = {RelationRelationId, RELOID, Anum_pg_class_reloptions};
constexpr Place kOfColumn = {AttributeRelationId, ATTNUM, Anum_pg_attribute_attoptions};

HeapTuple column_row(Oid index, int column) {
  return SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(index),
                             Int16GetDatum(static_cast<int16>(column + 1)));
}

List* options_in(const Place& place, HeapTuple row) {
  if (row == nullptr) return NIL;
  bool is_null = false;
  const Datum options =
      SysCacheGetAttr(place.cache, row, static_cast<AttrNumber>(place.attribute), &is_null);
  return is_null ? NIL : untransformRelOptions(options);
}

DefElem* find_option(const List* options, const char* name) {
  for (int i = 0; i < list_length(options); ++i) {
    DefElem* option = list_nth_node(DefElem, options, i);
    if (strcmp(option->defname, name) == 0) return option;
  }
  return nullptr;
}

const char* value_in(const Place& place, HeapTuple row, const char* name) {
  DefElem* option = find_option(options_in(place, row), name);
  return option == nullptr ? nullptr : defGetString(option);
}

void update_row(Oid catalog_id, HeapTuple row, int attribute, Datum value) {
  if (row == nullptr) elog(ERROR, "cache lookup failed for an index");
  Relation catalog = table_open(catalog_id, RowExclusiveLock);
  bool is_null = value == 0;
  HeapTuple changed =
      heap_modify_tuple_by_cols(row, RelationGetDescr(catalog), 1, &attribute, &value, &is_null);
  CatalogTupleUpdate(catalog, &row->t_self, changed);
  if (catalog_id == RelationRelationId) UnlockTuple(catalog, &row->t_self, InplaceUpdateTupleLock);
  table_close(catalog, RowExclusiveLock);
  CommandCounterIncrement();
}

void store_options(const Place& place, HeapTuple row, List* options) {
  update_row(place.catalog, row, place.attribute,
             transformRelOptions(0, options, nullptr, nullptr, false, false));
}

// The options keep their order.
void set_option(const Place& place, HeapTuple row, const char* name, const char* value) {
  List* options = options_in(place, row);
  DefElem* option = find_option(options, name);
  if (option == nullptr) {
    option = makeDefElem(pstrdup(name), nullptr, -1);
    options = lappend(options, option);
  }
  if (value == nullptr) {
    options = list_delete_ptr(options, option);
  } else {
    option->arg = reinterpret_cast<Node*>(makeString(pstrdup(value)));
  }
  store_options(place, row, options);
}

}  // namespace

const char* index_option(Oid index, const char* name) {
  return value_in(kOfIndex, SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index)), name);
}

const char* column_option(Oid index, int column, const char* name) {
  return value_in(kOfColumn, column_row(index, column), name);
}

List* index_options(Oid index) {
  return options_in(kOfIndex, SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index)));
}

List* column_options(Oid index, int column) {
  return options_in(kOfColumn, column_row(index, column));
}

void set_index_option(Oid index, const char* name, const char* value) {
  set_option(kOfIndex, SearchSysCacheLockedCopy1(RELOID, ObjectIdGetDatum(index)), name, value);
}

void set_column_option(Oid index, int column, const char* name, const char* value) {
  set_option(kOfColumn, column_row(index, column), name, value);
}

void replace_index_options(Oid index, List* options) {
  store_options(kOfIndex, SearchSysCacheLockedCopy1(RELOID, ObjectIdGetDatum(index)), options);
}

void replace_column_options(Oid index, int column, List* options) {
  store_options(kOfColumn, column_row(index, column), options);
}

void rename_index_column(Oid index, int column, const char* name) {
  NameData padded;
  namestrcpy(&padded, name);
  update_row(AttributeRelationId, column_row(index, column), Anum_pg_attribute_attname,
             NameGetDatum(&padded));
}

}  // namespace winnow
