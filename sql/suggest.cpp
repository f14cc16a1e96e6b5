// The entry point of winnow.suggest.
#include "sql/entry_point.hpp"

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/search_catalog.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/index/standby_retries.hpp"
#include "am/pg/brief_relation.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/subquery.hpp"
#include "am/pg/versions.hpp"
#include "am/values/index_columns.hpp"
#include "executor/suggest/visible_column.hpp"
#include "sql/index_argument.hpp"
#include "text/query/limits.hpp"
#include "text/suggest/suggester.hpp"

extern "C" {
#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/rls.h"
#include "utils/ruleutils.h"
#include "utils/tuplestore.h"

WINNOW_SQL_FUNCTION(winnow_suggest);
}

namespace winnow {
namespace {

constexpr int kMaxSuggestions = 1000;

// Plain C, as are the next three. It comes before any lock, so that a stranger cannot make others
// wait.
Oid readable_table_of(Oid index) {
  const Oid table = IndexGetRelation(index, true);
  if (!OidIsValid(table)) raise_not_winnow(index);
  if (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
      pg_attribute_aclcheck_all(table, GetUserId(), ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK) {
    aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(table));
  }
  return table;
}

// Which rows a partial index holds tells about the columns of its predicate.
void check_columns(Relation table, Relation index, int field) {
  const Oid table_id = RelationGetRelid(table);
  if (pg_class_aclcheck(table_id, GetUserId(), ACL_SELECT) == ACLCHECK_OK) return;
  Bitmapset* columns = nullptr;
  pull_varattnos(as_node(lcons(index_key(table, index, field), RelationGetIndexPredicate(index))),
                 1, &columns);
  for (int member = -1; (member = bms_next_member(columns, member)) >= 0;) {
    const auto column = static_cast<AttrNumber>(member + FirstLowInvalidHeapAttributeNumber);
    const AclResult result =
        column == InvalidAttrNumber
            ? pg_attribute_aclcheck_all(table_id, GetUserId(), ACL_SELECT, ACLMASK_ALL)
            : pg_attribute_aclcheck(table_id, column, GetUserId(), ACL_SELECT);
    if (result != ACLCHECK_OK) aclcheck_error(result, OBJECT_TABLE, RelationGetRelationName(table));
  }
}

// A column goes by its name in the table, and an expression by its name in the index.
bool has_name(Relation table, Relation index, int field, const char* name) {
  const AttrNumber column = index->rd_index->indkey.values[field];
  Form_pg_attribute attribute = column == InvalidAttrNumber
                                    ? TupleDescAttr(RelationGetDescr(index), field)
                                    : TupleDescAttr(RelationGetDescr(table), column - 1);
  return namestrcmp(&attribute->attname, name) == 0;
}

// The rows that have a reading of any of the words $1, under the analyzer $2.
const char* select_matches(Relation table, Relation index, const IndexColumn& column) {
  const char* name = RelationGetRelationName(table);
  List* context = deparse_context_for(name, RelationGetRelid(table));
  const auto printed = [&](void* node) {
    return deparse_expression(as_node(node), context, false, false);
  };
  const SearchCatalog* catalog = search_catalog();
  StringInfoData select;
  initStringInfo(&select);
  appendStringInfo(&select, "SELECT tableoid, ctid FROM %s%s WHERE (%s) AND ",
                   table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ? "" : "ONLY ",
                   qualified_name_of(RelationGetRelid(table)),
                   printed(make_ands_explicit(RelationGetIndexPredicate(index))));
  Node* const key = index_key(table, index, column.field);
  generate_operator_clause(
      &select, psprintf("(%s)", printed(key)), exprType(key),
      catalog->operators_for(column.shape).written[static_cast<int>(SearchOperator::Built)].oid,
      "winnow.analyzed(winnow.match($1, false, 1, true, true), $2)", catalog->query_type);
  return select.data;
}

const IndexColumn& find_column(const IndexColumns& columns, Relation table, Relation index,
                               const char* name) {
  for (const IndexColumn& column : columns.columns) {
    if (!column.codec.traits().is_searched || column.analyzer.tokenizer == TokenizerKind::Ngram ||
        !has_name(table, index, column.field, name)) {
      continue;
    }
    const auto is_text = [&] {
      return IsBinaryCoercible(exprType(index_key(table, index, column.field)), TEXTOID);
    };
    if (column.shape != TextShape::Plain || pg_call(is_text)) return column;
  }
  WINNOW_RAISE(errcode(ERRCODE_UNDEFINED_COLUMN),
               errmsg("index \"%s\" does not hold the words of a text column \"%s\"",
                      RelationGetRelationName(index), name),
               errhint("Name a column with winnow.text_ops, and a tokenizer other than ngram."));
}

struct Leaves {
  std::vector<Oid> indexes;
  AnalyzerSpec analyzer;
};

// One analyzer reads the typed words, so all must share it.
Leaves lock_partitions(Oid index, FieldId field) {
  Leaves all;
  const auto add = [&](Relation table, Relation part) {
    const auto columns = IndexColumns::of(part);
    if (all.indexes.empty()) all.analyzer = (*columns)[field].analyzer;
    if (!(*columns)[field].analyzer.analyzes_like(all.analyzer)) {
      WINNOW_RAISE(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                   errmsg("index \"%s\" analyses the column differently from other partitions",
                          RelationGetRelationName(part)),
                   errhint("Name one partition's index, or REINDEX them all."));
    }
    pg_call([&] {
      LockRelationOid(RelationGetRelid(table), AccessShareLock);
      LockRelationOid(RelationGetRelid(part), AccessShareLock);
    });
    all.indexes.push_back(RelationGetRelid(part));
  };
  pg_call([&] { for_each_index(index, AccessShareLock, add); });
  return all;
}

std::vector<Suggestion> suggestions(Oid index_id, const char* name, Datum words, size_t limit) {
  const BriefRelation table(pg_call([&] { return readable_table_of(index_id); }));
  const BriefRelation index(index_id);
  if (!table || !index || !is_winnow_method(index->rd_rel->relam)) {
    pg_call([&] { raise_not_winnow(index_id); });
  }
  const auto columns = IndexColumns::of(index.get());
  const IndexColumn& column = find_column(*columns, table.get(), index.get(), name);
  pg_call([&] { check_columns(table.get(), index.get(), column.field); });
  const Leaves partitions = lock_partitions(index_id, column.field);
  const std::shared_ptr<Analyzer> analyzer = analyzer_for(partitions.analyzer);
  const Utf8Datum typed(words);
  check_query_bytes(typed.view().size());

  std::optional<RowSet> allowed;
  if (pg_call([&] { return check_enable_rls(table->rd_id, InvalidOid, false); }) == RLS_ENABLED) {
    allowed.emplace();
    Datum arguments[] = {words, utf8_to_datum(analyzer->spec().to_string())};
    const char* select = pg_call([&] { return select_matches(table.get(), index.get(), column); });
    for_each_row_of(select, arguments, [&](std::span<const Datum> row) {
      const auto* tid = reinterpret_cast<ItemPointer>(DatumGetPointer(row[1]));
      allowed->add_row(DatumGetObjectId(row[0]),
                       {ItemPointerGetBlockNumber(tid), ItemPointerGetOffsetNumber(tid)});
    });
  }

  std::vector<Suggestion> found;
  StandbyRetries retries;
  retries.repeat([&] {
    VisibleColumn source(partitions.indexes, column.field, allowed ? &*allowed : nullptr,
                         retries.pages_to_copy());
    found = suggest(source, *analyzer, typed.view(), limit);
  });
  return found;
}

}  // namespace
}  // namespace winnow

using namespace winnow;

Datum winnow_suggest(PG_FUNCTION_ARGS) {
  const int limit = PG_GETARG_INT32(3);
  if (limit < 0 || limit > kMaxSuggestions) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the number of suggestions must be from 0 to %d", kMaxSuggestions));
  }
  const char* column = text_to_cstring(PG_GETARG_TEXT_PP(1));
  InitMaterializedSRF(fcinfo, 0);
  auto& result = *reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
  pg_entry([&] {
    for (const Suggestion& found :
         suggestions(PG_GETARG_OID(0), column, PG_GETARG_DATUM(2), limit)) {
      Datum values[] = {utf8_to_datum(found.text), Int64GetDatum(static_cast<int64>(found.rows))};
      bool is_null[lengthof(values)] = {};
      pg_call([&] { tuplestore_putvalues(result.setResult, result.setDesc, values, is_null); });
    }
  });
  PG_RETURN_VOID();
}
