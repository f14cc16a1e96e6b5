#include "contrib/compat/textsearch/access_method.hpp"

#include "am/analysis/text_datum.hpp"
#include "am/index/handler.hpp"
#include "am/index/options.hpp"
#include "sql/entry_point.hpp"
#include "text/analysis/analyzer_spec.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/reloptions.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_ts_config.h"
#include "commands/defrem.h"
#include "commands/event_trigger.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

WINNOW_SQL_FUNCTION(winnow_textsearch_handler);
WINNOW_SQL_FUNCTION(winnow_textsearch_analyzer);
WINNOW_SQL_FUNCTION(winnow_textsearch_keep_text_config);
}

namespace winnow {
namespace {

// Each built-in configuration is named after its Snowball language. Plain C.
const char* language_of(const char* configuration) {
  List* names = textToQualifiedNameList(cstring_to_text(configuration));
  char* schema = nullptr;
  char* name = nullptr;
  DeconstructQualifiedName(names, &schema, &name);
  if ((schema == nullptr || strcmp(schema, "pg_catalog") == 0) &&
      SearchSysCacheExists2(TSCONFIGNAMENSP, CStringGetDatum(name),
                            ObjectIdGetDatum(PG_CATALOG_NAMESPACE))) {
    return strcmp(name, "simple") == 0 ? "none" : name;
  }
  // CREATE INDEX may have emptied the search path, so any schema will do.
  CatCList* namesakes = SearchSysCacheList1(TSCONFIGNAMENSP, CStringGetDatum(name));
  if (namesakes->n_members == 0) get_ts_config_oid(names, false);
  ReleaseSysCacheList(namesakes);
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("pg_winnow_textsearch supports only built-in text search configurations"),
          errhint("Create the index USING winnow, with winnow.text_ops(dictionaries='...'). The "
                  "operator <@> uses such an index too."));
  pg_unreachable();
}

AnalyzerSpec read_parameters(Datum parameters) {
  AnalyzerSpec spec;
  bool has_configuration = false;
  const List* given = pg_call([&] { return untransformRelOptions(parameters); });
  for (int i = 0; i < list_length(given); ++i) {
    DefElem* parameter = list_nth_node(DefElem, given, i);
    const std::string_view name = parameter->defname;
    const char* value = pg_call([&] { return defGetString(parameter); });
    if (name == "text_config") {
      spec.set("language", pg_call([&] { return language_of(value); }));
      has_configuration = true;
    } else if (name == "k1" || name == "b") {
      spec.set(name, value);
    } else if (name != kPrecedenceOption) {
      WINNOW_RAISE(
          errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("pg_winnow_textsearch does not support parameter \"%s\"", parameter->defname),
          errhint("It has text_config, k1, b and precedence."));
    }
  }
  if (!has_configuration) {
    WINNOW_RAISE(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                 errmsg("a bm25 index needs parameter \"text_config\""),
                 errhint("Add WITH (text_config = 'english'), or another configuration."));
  }
  spec.finish();
  return spec;
}

// Only precedence is an option of the winnow index itself.
bytea* check_parameters(Datum parameters, bool validate) {
  if (validate) {
    refuse_if_pg_textsearch_is_loaded();
    pg_entry([&] { read_parameters(parameters); });
    ListCell* cell;
    foreach (cell, untransformRelOptions(parameters)) {
      if (strcmp(lfirst_node(DefElem, cell)->defname, kPrecedenceOption) != 0) continue;
      parse_index_options(
          transformRelOptions(0, list_make1(lfirst(cell)), nullptr, nullptr, false, false), true);
    }
  }
  return nullptr;
}

// The rest is plain C.
bool is_bm25_index(Oid relation) {
  return OidIsValid(relation) &&
         GetSysCacheOid1(RELOID, Anum_pg_class_relam, ObjectIdGetDatum(relation)) ==
             get_am_oid("bm25", false);
}

bool changes_text_config(const AlterTableCmd* command) {
  if (command->subtype != AT_SetRelOptions && command->subtype != AT_ResetRelOptions) return false;
  ListCell* cell;
  foreach (cell, castNode(List, command->def)) {
    if (strcmp(lfirst_node(DefElem, cell)->defname, "text_config") == 0) return true;
  }
  return false;
}

}  // namespace

void refuse_if_pg_textsearch_is_loaded() {
  const char* setting = "pg_textsearch.default_limit";
  if (GetConfigOption(setting, true, false) == nullptr ||
      (GetConfigOptionFlags(setting, true) & GUC_CUSTOM_PLACEHOLDER) != 0) {
    return;
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("pg_winnow_textsearch cannot work while the library of pg_textsearch is loaded"),
          errhint("Remove it from shared_preload_libraries, and restart the server."));
}

Oid find_bm25_index(const char* index_name) {
  const RangeVar* name =
      makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(index_name)));
  const Oid index = RangeVarGetRelid(name, NoLock, true);
  if (!is_bm25_index(index)) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
            errmsg("bm25 index \"%s\" does not exist", index_name));
  }
  return index;
}

Datum bm25_analyzer_options(Oid index) {
  HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(index));
  if (tuple == nullptr) elog(ERROR, "cache lookup failed for relation %u", index);
  bool is_null = false;
  const Datum parameters = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_reloptions, &is_null);
  const Datum options = pg_entry(
      [&] { return utf8_to_datum(read_parameters(is_null ? 0 : parameters).to_string()); });
  ReleaseSysCache(tuple);
  return options;
}

}  // namespace winnow

using namespace winnow;

Datum winnow_textsearch_handler(FunctionCallInfo /*fcinfo*/) {
  IndexAmRoutine* routine = make_index_routine();
  routine->amoptions = check_parameters;
  routine->amcanmulticol = false;
  PG_RETURN_POINTER(routine);
}

Datum winnow_textsearch_analyzer(PG_FUNCTION_ARGS) {
  return bm25_analyzer_options(RelationGetRelid(reinterpret_cast<Relation>(PG_GETARG_POINTER(0))));
}

// The stored words would no longer be those that a query looks for.
Datum winnow_textsearch_keep_text_config(PG_FUNCTION_ARGS) {
  if (!CALLED_AS_EVENT_TRIGGER(fcinfo)) elog(ERROR, "not called by an event trigger");
  Node* statement = reinterpret_cast<EventTriggerData*>(fcinfo->context)->parsetree;
  if (!IsA(statement, AlterTableStmt)) PG_RETURN_VOID();
  const AlterTableStmt* alter = castNode(AlterTableStmt, statement);
  ListCell* cell;
  foreach (cell, alter->cmds) {
    if (changes_text_config(lfirst_node(AlterTableCmd, cell)) &&
        is_bm25_index(RangeVarGetRelid(alter->relation, NoLock, true))) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("cannot change text_config of index \"%s\"", alter->relation->relname),
              errhint("Create a new index, and drop this one."));
    }
  }
  PG_RETURN_VOID();
}
