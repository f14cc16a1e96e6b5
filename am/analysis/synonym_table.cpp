#include "am/analysis/synonym_table.hpp"

#include "am/analysis/query_datum.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/pg/subquery.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

// Plain C, as is the next.
const char* select_words(Oid table) {
  const char* name = qualified_name_of(table);
  const Oid type = getBaseType(
      get_attnum(table, "words") > 0 ? get_atttype(table, get_attnum(table, "words")) : TEXTOID);
  if (type != TEXTARRAYOID && type != VARCHARARRAYOID) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("\"%s\" has no column \"words\" of type text[]", get_rel_name(table)),
            errhint("A table of synonyms has a row for each set of equals, such as "
                    "ARRAY['tv', 'television']."));
  }
  return psprintf("SELECT words FROM %s", name);
}

// PL/pgSQL keeps an expression's state for a whole transaction, in which a setting may change what
// a policy or a view shows. A statement that no function runs has no error context.
bool snapshot_decides_rows(Oid table) {
  return error_context_stack == nullptr || (get_rel_relkind(table) == RELKIND_RELATION &&
                                            check_enable_rls(table, InvalidOid, true) == RLS_NONE);
}

}  // namespace

const SynonymList& SynonymTable::read(Oid table) {
  const SnapshotData* snapshot = pg_call([] {
    if (!ActiveSnapshotSet()) elog(ERROR, "cannot read synonyms without a snapshot");
    return GetActiveSnapshot();
  });
  const Reading now(table, GetUserId(), GetCurrentSubTransactionId(), snapshot->curcid,
                    snapshot->xmax, snapshot->xcnt, snapshot->subxcnt);
  if (reading_ == now && pg_call([&] { return snapshot_decides_rows(table); })) return *list_;

  reading_.reset();
  list_.emplace();
  for_each_row_of(pg_call([&] { return select_words(table); }), {}, [&](auto row) {
    std::vector<std::string> equals;
    for (const std::optional<Datum>& word : array_elements(row[0])) {
      if (word) equals.emplace_back(Utf8Datum(*word).view());
    }
    list_->add(std::move(equals));
  });
  reading_ = now;
  return *list_;
}

}  // namespace winnow
