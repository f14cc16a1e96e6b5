#include "am/analysis/search_catalog.hpp"

#include "am/pg/find_function.hpp"
#include "am/pg/library.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "utils/catcache.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

SearchCatalog catalog;
bool is_installed = false;
uint64_t changes = 1;
uint64_t changes_seen = 0;

Oid find_type(Oid schema, const char* name) {
  return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
                         ObjectIdGetDatum(schema));
}

// In whichever schema it is: ours is the one whose function is in schema winnow.
OperatorOids find_operator(Oid schema, const char* name, Oid left, Oid right) {
  OperatorOids found = {};
  CatCList* candidates = SearchSysCacheList3(OPERNAMENSP, CStringGetDatum(name),
                                             ObjectIdGetDatum(left), ObjectIdGetDatum(right));
  for (int i = 0; i < candidates->n_members; ++i) {
    const auto* row = reinterpret_cast<Form_pg_operator>(GETSTRUCT(&candidates->members[i]->tuple));
    if (get_func_namespace(row->oprcode) != schema) continue;
    if (!OidIsValid(found.oid) || row->oid < found.oid) found = {row->oid, row->oprcode};
  }
  ReleaseSysCacheList(candidates);
  return found;
}

SearchOperators find_operators(const SearchCatalog& known, Oid left) {
  SearchOperators operators = {
      .bound = find_operator(known.schema, "@@@", left, known.bound_query_type),
      .bound_stable = find_operator(known.schema, "@@~", left, known.bound_query_type)};
  for (int i = 0; i < kSearchOperatorCount; ++i) {
    const bool is_built = static_cast<SearchOperator>(i) == SearchOperator::Built;
    operators.written[i] = find_operator(known.schema, kSearchOperatorNames[i], left,
                                         is_built ? known.query_type : TEXTOID);
  }
  return operators;
}

bool look_up(SearchCatalog* found) {
  if (!OidIsValid(get_extension_oid("pg_winnow", true))) return false;
  const Oid schema = found->schema = get_namespace_oid("winnow", true);
  found->query_type = find_type(schema, "query");
  found->bound_query_type = find_type(schema, "bound_query");
  if (!OidIsValid(found->bound_query_type)) return false;
  found->query_array_type = get_array_type(found->query_type);
  found->bound_query_array_type = get_array_type(found->bound_query_type);
  found->bind_function = find_function(schema, "bind", {ANYELEMENTOID, TEXTOID, TEXTOID});
  found->bind_each_function = find_function(schema, "bind_each", {ANYARRAYOID, TEXTOID, TEXTOID});
  found->score_function = find_function(schema, "score", {ANYELEMENTOID});
  found->bound_score_function = find_function(schema, "bound_score", {ANYOID});
  found->bm25_function = find_function(schema, "bm25", {INTERNALOID});
  found->row_set_aggregate = find_function(schema, "row_set", {OIDOID, TIDOID});
  found->value_counts_aggregate = find_function(schema, "value_counts", {INTERNALOID});
  found->search_support = find_function(schema, "search_support", {INTERNALOID});
  found->score_support = find_function(schema, "score_support", {INTERNALOID});
  found->snippet_support = find_function(schema, "snippet_support", {INTERNALOID});
  found->operators = {find_operators(*found, TEXTOID), find_operators(*found, TEXTARRAYOID),
                      find_operators(*found, JSONBOID)};
  return true;
}

// Creating or dropping the extension changes both of these catalogs.
void watch_catalogs() {
  static bool is_watching = false;
  if (is_watching) return;
  for (const int cache : {OPEROID, PROCOID}) {
    CacheRegisterSyscacheCallback(
        cache, [](Datum, int, uint32) { ++changes; }, 0);
  }
  is_watching = true;
}

}  // namespace

std::optional<SearchOperator> SearchCatalog::written_operator(Oid function) const {
  for (const SearchOperators& each : operators) {
    for (int i = 0; i < kSearchOperatorCount; ++i) {
      if (function == each.written[i].function) return static_cast<SearchOperator>(i);
    }
  }
  return std::nullopt;
}

const SearchCatalog* search_catalog() {
  while (changes_seen != changes) {
    watch_catalogs();
    const uint64_t before = changes;
    SearchCatalog found = {};
    is_installed = look_up(&found);
    catalog = found;
    changes_seen = before;
  }
  return is_installed ? &catalog : nullptr;
}

bool is_in_our_library(Oid function) {
  if (function < FirstNormalObjectId) return false;
  HeapTuple definition = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (definition == nullptr) return false;
  bool is_null = false;
  const Datum library = SysCacheGetAttr(PROCOID, definition, Anum_pg_proc_probin, &is_null);
  const bool is_ours = !is_null && strcmp(TextDatumGetCString(library), kLibraryName) == 0;
  ReleaseSysCache(definition);
  return is_ours;
}

}  // namespace winnow
