#include "am/analysis/dictionary_names.hpp"

#include "am/analysis/text_datum.hpp"
#include "am/pg/scratch_memory.hpp"
#include "am/pg/versions.hpp"

extern "C" {
#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_ts_dict.h"
#include "lib/stringinfo.h"
#include "utils/acl.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"
}

namespace winnow {
namespace {

Oid find_only_dictionary(const char* name, bool missing_ok) {
  Oid found = InvalidOid;
  int count = 0;
  CatCList* namesakes = SearchSysCacheList1(TSDICTNAMENSP, CStringGetDatum(name));
  for (int i = 0; i < namesakes->n_members; ++i) {
    const auto* row = reinterpret_cast<Form_pg_ts_dict>(GETSTRUCT(&namesakes->members[i]->tuple));
    if (isAnyTempNamespace(row->dictnamespace)) continue;
    found = row->oid;
    ++count;
  }
  ReleaseSysCacheList(namesakes);
  if (count > 1 && !missing_ok) {
    ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_PARAMETER),
            errmsg("more than one schema has a text search dictionary \"%s\"", name),
            errhint("Qualify the name with its schema."));
  }
  return count == 1 ? found : InvalidOid;
}

Oid find_in_schema(const char* schema, const char* name) {
  return GetSysCacheOid2(TSDICTNAMENSP, Anum_pg_ts_dict_oid, CStringGetDatum(name),
                         ObjectIdGetDatum(LookupNamespaceNoError(schema)));
}

FormData_pg_ts_dict row_of(Oid dictionary) {
  HeapTuple tuple = SearchSysCache1(TSDICTOID, ObjectIdGetDatum(dictionary));
  if (tuple == nullptr)
    elog(ERROR, "cache lookup failed for text search dictionary %u", dictionary);
  const FormData_pg_ts_dict row = *reinterpret_cast<Form_pg_ts_dict>(GETSTRUCT(tuple));
  ReleaseSysCache(tuple);
  return row;
}

// What quote_identifier() gives depends on a setting, and on the version's keywords.
void append_identifier(StringInfo text, const char* name) {
  const bool is_plain = name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
  if (is_plain && strcmp(name, "none") != 0) return appendStringInfoString(text, name);
  appendStringInfoChar(text, '"');
  for (; *name != '\0'; ++name) {
    if (*name == '"') appendStringInfoChar(text, '"');
    appendStringInfoChar(text, *name);
  }
  appendStringInfoChar(text, '"');
}

}  // namespace

Oid find_dictionary(const char* name, bool missing_ok) {
  List* parts = NIL;
  Oid found = InvalidOid;
  if (SplitIdentifierString(pstrdup(name), '.', &parts) && parts != NIL) {
    const auto* last = static_cast<const char*>(llast(parts));
    if (list_length(parts) == 2) {
      found = find_in_schema(static_cast<const char*>(linitial(parts)), last);
    } else if (list_length(parts) == 1) {
      found = find_in_schema("pg_catalog", last);
      if (!OidIsValid(found)) found = find_in_schema("public", last);
      if (!OidIsValid(found)) found = find_only_dictionary(last, missing_ok);
    }
  }
  if (!OidIsValid(found) && !missing_ok) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
            errmsg("text search dictionary \"%s\" does not exist", name),
            errhint("The valid names are in pg_ts_dict."));
  }
  return found;
}

char* dictionary_name(Oid dictionary) {
  const FormData_pg_ts_dict row = row_of(dictionary);
  StringInfoData name;
  initStringInfo(&name);
  if (row.dictnamespace != PG_CATALOG_NAMESPACE) {
    append_identifier(&name, get_namespace_name(row.dictnamespace));
    appendStringInfoChar(&name, '.');
  }
  append_identifier(&name, NameStr(row.dictname));
  return name.data;
}

Oid dictionary_schema(Oid dictionary) { return row_of(dictionary).dictnamespace; }

void check_dictionary_usage(Oid dictionary, Oid role) {
  const Oid schema = dictionary_schema(dictionary);
  if (!WINNOW_MAY_USE_SCHEMA(schema, role)) {
    aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_SCHEMA, get_namespace_name(schema));
  }
}

std::vector<Oid> qualify_dictionaries(AnalyzerSpec& spec, bool missing_ok) {
  std::vector<Oid> dictionaries;
  if (spec.dictionaries.empty()) return dictionaries;
  const ScratchMemory scratch;
  std::string buffer;
  for (std::string& name : spec.dictionaries) {
    const char* encoded = utf8_to_cstring(name);
    const Oid dictionary = pg_call([&] { return find_dictionary(encoded, missing_ok); });
    dictionaries.push_back(dictionary);
    if (!OidIsValid(dictionary)) continue;
    name = to_utf8(pg_call([&] { return dictionary_name(dictionary); }), buffer);
  }
  return dictionaries;
}

}  // namespace winnow
