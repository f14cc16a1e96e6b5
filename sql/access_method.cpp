// The SQL functions of the access method: its handler, winnow.segments, winnow.merge,
// winnow.verify, and those that keep its options right.
#include "sql/entry_point.hpp"

#include "am/index/ddl.hpp"
#include "am/index/dictionary_check.hpp"
#include "am/index/handler.hpp"
#include "am/index/merge.hpp"
#include "am/index/merge_worker.hpp"
#include "am/index/verify.hpp"
#include "am/pg/versions.hpp"
#include "am/table/inspection.hpp"
#include "executor/hidden_rows.hpp"
#include "sql/index_argument.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/index.h"
#include "commands/event_trigger.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/tuplestore.h"

WINNOW_SQL_FUNCTION(winnow_handler);
WINNOW_SQL_FUNCTION(winnow_segments);
WINNOW_SQL_FUNCTION(winnow_merge);
WINNOW_SQL_FUNCTION(winnow_verify);
WINNOW_SQL_FUNCTION(winnow_follow_ddl);
WINNOW_SQL_FUNCTION(winnow_adopt_indexes);
}

namespace winnow {
namespace {

enum class Privilege : uint8_t { Select, Ownership };

// This comes before any lock, so that a stranger cannot make others wait.
void check_privilege(Oid index, Privilege needed) {
  const Oid table = IndexGetRelation(index, true);
  if (!OidIsValid(table)) raise_not_winnow(index);
  if (WINNOW_OWNS_RELATION(table)) return;
  if (needed == Privilege::Ownership) {
    aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_INDEX, get_rel_name(index));
  }
  const AclResult result = pg_class_aclcheck(table, GetUserId(), ACL_SELECT);
  if (result != ACLCHECK_OK) aclcheck_error(result, OBJECT_TABLE, get_rel_name(table));
  if (!may_read_all_rows(table)) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied for index \"%s\"", get_rel_name(index)),
            errdetail("Its segments hold rows that row-level security hides."));
  }
}

void put_segment(ReturnSetInfo& result, Relation index, const SegmentEntry& entry) {
  const int64 pages = int64{entry.file.page_count()} + entry.deleted_file.page_count();
  Datum values[] = {Int64GetDatum(static_cast<int64>(entry.id())),
                    Int64GetDatum(entry.summary.doc_count),
                    Int64GetDatum(entry.deleted_count),
                    Int64GetDatum(pages * BLCKSZ),
                    Int64GetDatum(entry.summary.first_tid.block()),
                    Int64GetDatum(entry.summary.last_tid.block()),
                    ObjectIdGetDatum(RelationGetRelid(index))};
  bool is_null[lengthof(values)] = {};
  tuplestore_putvalues(result.setResult, result.setDesc, values, is_null);
}

// As in VACUUM and REINDEX, the index's expressions run as the table's owner. An abort undoes this.
void verify_as_owner(Relation table, Relation index) {
  Oid user = InvalidOid;
  int security = 0;
  GetUserIdAndSecContext(&user, &security);
  SetUserIdAndSecContext(table->rd_rel->relowner, security | SECURITY_RESTRICTED_OPERATION);
  const int settings = NewGUCNestLevel();
  pg_call([] { WINNOW_RESTRICT_SEARCH_PATH(); });
  verify_structure(index);
  check_dictionaries(index);
  verify_contents(table, index);
  pg_call([&] { AtEOXact_GUC(false, settings); });
  SetUserIdAndSecContext(user, security);
}

}  // namespace
}  // namespace winnow

using namespace winnow;

Datum winnow_handler(FunctionCallInfo /*fcinfo*/) { PG_RETURN_POINTER(make_index_routine()); }

Datum winnow_segments(PG_FUNCTION_ARGS) {
  check_privilege(PG_GETARG_OID(0), Privilege::Select);
  InitMaterializedSRF(fcinfo, 0);
  auto& result = *reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
  for_each_index(PG_GETARG_OID(0), AccessShareLock, [&](Relation /*table*/, Relation index) {
    const SegmentList list = read_segment_list(index);
    for (const SegmentEntry& entry : list.segments) {
      pg_call([&] { put_segment(result, index, entry); });
    }
  });
  PG_RETURN_VOID();
}

Datum winnow_merge(PG_FUNCTION_ARGS) {
  PreventCommandDuringRecovery("winnow.merge()");
  check_privilege(PG_GETARG_OID(0), Privilege::Ownership);
  for_each_index(PG_GETARG_OID(0), RowExclusiveLock, [](Relation /*table*/, Relation index) {
    merge_completely(MergeLock(index));
    request_shrink_if_due(index, ShrinkCause::Maintenance);
  });
  PG_RETURN_VOID();
}

Datum winnow_verify(PG_FUNCTION_ARGS) {
  if (winnow::verify_if_columnar_table(PG_GETARG_OID(0))) PG_RETURN_VOID();
  check_privilege(PG_GETARG_OID(0), Privilege::Ownership);
  for_each_index(PG_GETARG_OID(0), AccessShareLock, verify_as_owner);
  PG_RETURN_VOID();
}

Datum winnow_follow_ddl(PG_FUNCTION_ARGS) {
  if (!CALLED_AS_EVENT_TRIGGER(fcinfo)) elog(ERROR, "not called by an event trigger");
  follow_command(reinterpret_cast<EventTriggerData*>(fcinfo->context)->parsetree);
  PG_RETURN_VOID();
}

// Only an upgrade script calls this.
Datum winnow_adopt_indexes(FunctionCallInfo /*fcinfo*/) {
  adopt_existing_indexes();
  PG_RETURN_VOID();
}
