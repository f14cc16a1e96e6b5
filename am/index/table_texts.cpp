#include "am/index/table_texts.hpp"

#include <algorithm>

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/searched_value.hpp"
#include "am/pg/brief_relation.hpp"
#include "am/pg/scratch_memory.hpp"
#include "am/values/index_columns.hpp"

extern "C" {
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/rls.h"
}

namespace winnow {
namespace {

// Plain C, as are all in this namespace.
bool fetch(Relation table, Tid tid, Snapshot snapshot, TupleTableSlot* row) {
  ItemPointerData pointer;
  ItemPointerSet(&pointer, tid.block(), tid.offset());
  bool has_more_versions = false;
  IndexFetchTableData* fetcher = table_index_fetch_begin(table);
  const bool found =
      table_index_fetch_tuple(fetcher, &pointer, snapshot, row, &has_more_versions, nullptr);
  table_index_fetch_end(fetcher);
  return found;
}

bool may_read_every_row(Oid table) {
  return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
         check_enable_rls(table, InvalidOid, true) != RLS_ENABLED;
}

// If the row may be hidden from the user, no function that the user's search_path finds must get to
// see it, nor may a notice or debug_print_plan show it. The expression then runs as it does in
// maintenance commands, and silently. An abort undoes that.
Datum evaluate(Relation table, Expr* expression, EState* state, bool* is_null) {
  Oid user = InvalidOid;
  int security = 0;
  GetUserIdAndSecContext(&user, &security);
  const int settings = NewGUCNestLevel();
  if (!may_read_every_row(RelationGetRelid(table))) {
    SetUserIdAndSecContext(table->rd_rel->relowner, security | SECURITY_RESTRICTED_OPERATION);
    set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
                      GUC_ACTION_SAVE, true, 0, false);
    set_config_option("client_min_messages", "error", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
                      true, 0, false);
  }
  const Datum value =
      ExecEvalExpr(ExecPrepareExpr(expression, state), GetPerTupleExprContext(state), is_null);
  AtEOXact_GUC(false, settings);
  SetUserIdAndSecContext(user, security);
  return value;
}

Datum indexed_value(Relation table, Relation index, FieldId field, EState* state, bool* is_null) {
  const int16* keys = index->rd_index->indkey.values;
  if (keys[field] != InvalidAttrNumber) {
    return slot_getattr(GetPerTupleExprContext(state)->ecxt_scantuple, keys[field], is_null);
  }
  const auto position = static_cast<int>(std::count(keys, keys + field, InvalidAttrNumber));
  auto* expression = static_cast<Expr*>(list_nth(RelationGetIndexExpressions(index), position));
  return evaluate(table, expression, state, is_null);
}

}  // namespace

bool TableTexts::analyze(FieldId field, Tid tid, AnalyzedText& out) const {
  return read(field, tid, [&](std::string_view text) {
    analyzer_ = analyzer_for((*IndexColumns::of(index_))[field].analyzer);
    out.assign(*analyzer_, text);
  });
}

bool TableTexts::computes_hidden_texts(FieldId field) const {
  return index_->rd_index->indkey.values[field] == InvalidAttrNumber &&
         !pg_call([&] { return may_read_every_row(index_->rd_index->indrelid); });
}

bool TableTexts::read(FieldId field, Tid tid,
                      const std::function<void(std::string_view)>& visit) const {
  const BriefRelation table(index_->rd_index->indrelid);
  const ScratchMemory scratch;
  EState* state = pg_call([] { return CreateExecutorState(); });
  Datum text = 0;
  const bool found = pg_call([&] {
    TupleTableSlot* row = table_slot_create(table.get(), &state->es_tupleTable);
    GetPerTupleExprContext(state)->ecxt_scantuple = row;
    if (!fetch(table.get(), tid, snapshot_, row)) return false;
    bool is_null = false;
    text = indexed_value(table.get(), index_, field, state, &is_null);
    return !is_null;
  });
  if (found) visit(SearchedValue(text, (*IndexColumns::of(index_))[field].shape).view());
  pg_call([&] {
    ExecResetTupleTable(state->es_tupleTable, false);
    FreeExecutorState(state);
  });
  return found;
}

}  // namespace winnow
