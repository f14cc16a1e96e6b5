#include "am/table/inspection.hpp"

#include <bitset>
#include <unordered_map>

#include "am/pg/citus_catalog.hpp"
#include "am/table/callbacks.hpp"
#include "am/table/group_store.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/packed_row.hpp"
#include "am/table/routine.hpp"
#include "am/table/slot.hpp"

extern "C" {
#include "catalog/pg_authid_d.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

Relation open_for_inspection(Oid id) {
  Relation table = table_open(id, AccessShareLock);
  if (!is_columnar(table)) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("\"%s\" is not a winnow_columnar table", RelationGetRelationName(table)));
  }
  if (!has_privs_of_role(GetUserId(), table->rd_rel->relowner) &&
      !has_privs_of_role(GetUserId(), ROLE_PG_STAT_SCAN_TABLES)) {
    aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_TABLE, RelationGetRelationName(table));
  }
  refuse_citus_table(id);
  if (RELATION_IS_OTHER_TEMP(table)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot access temporary tables of other sessions"));
  }
  return table;
}

// Calls `visit(slot, row, is_first_of_its_group)` for each packed row, and counts the plain ones.
template <class Visit>
int64 visit_packed_rows(Relation table, Visit visit) {
  using NamedRows = std::unordered_map<uint32_t, std::bitset<kMaxGroupRows>>;
  NamedRows* named = pg_entry([] { return make_in_context<NamedRows>(CurrentMemoryContext); });
  TableScanDesc scan = table_beginscan(table, GetActiveSnapshot(), 0, nullptr);
  TupleTableSlot* slot = table_slot_create(table, nullptr);
  int64 plain = 0;
  while (table_scan_getnextslot(scan, ForwardScanDirection, slot)) {
    CHECK_FOR_INTERRUPTS();
    const HeapTupleData* tuple = heap_slot_of(slot)->base.tuple;
    if (!is_stub(tuple)) {
      ++plain;
      continue;
    }
    const PackedRow row = PackedRow::of(table, tuple->t_data);
    const Stub stub = stub_of(row.stub);
    auto& rows = *pg_entry([&] { return &(*named)[stub.group_id]; });
    if (rows[stub.row()]) report_damaged_group(row, "two rows have the same place in it");
    visit(slot, row, rows.none());
    rows[stub.row()] = true;
  }
  ExecDropSingleTupleTableSlot(slot);
  table_endscan(scan);
  named->clear();
  return plain;
}

void verify_against_summaries(TupleTableSlot* slot, const PackedRow& row) {
  slot_getallattrs(slot);
  for (int i = 0; i < slot->tts_tupleDescriptor->natts; ++i) {
    const Form_pg_attribute column = TupleDescAttr(slot->tts_tupleDescriptor, i);
    ColumnSummary summary;
    uint32_t rows = 0;
    if (column->attisdropped || !summarize_packed_column(row, i, &summary, &rows)) continue;
    const auto value = static_cast<int64_t>(slot->tts_values[i]);
    const bool agrees = slot->tts_isnull[i] ? summary.nulls > 0
                                            : summary.nulls < rows &&
                                                  (!column->attbyval ||
                                                   (summary.min <= value && value <= summary.max));
    if (!agrees) report_damaged_group(row, "a value is outside its zone map");
  }
}

void verify_is_listed(const PackedRow& row) {
  const StoredId group = stub_of(row.stub).group();
  if (GroupWriter::unwritten(group) != nullptr) return;
  if (!pg_entry([&] { return GroupStore(row.toast).is_listed(group); })) {
    report_damaged_group(row, "the directory does not list it");
  }
}

struct ColumnTotals {
  int64 raw_bytes;
  int64 stored_bytes;
  int64 dictionary_bytes;
};

void add_group(const PackedRow& row, std::span<ColumnTotals> totals) {
  for (size_t i = 0; i < totals.size(); ++i) {
    ColumnSummary summary;
    uint32_t rows = 0;
    if (!summarize_packed_column(row, static_cast<int>(i), &summary, &rows)) break;
    totals[i].raw_bytes += summary.raw_bytes;
    totals[i].stored_bytes += summary.stored_bytes;
    totals[i].dictionary_bytes = Max(totals[i].dictionary_bytes, summary.dictionary.bytes);
  }
}

}  // namespace

bool verify_if_columnar_table(Oid id) {
  if (get_rel_relkind(id) != RELKIND_RELATION && get_rel_relkind(id) != RELKIND_MATVIEW)
    return false;
  Relation unchecked = table_open(id, AccessShareLock);
  const bool is_ours = is_columnar(unchecked);
  table_close(unchecked, AccessShareLock);
  if (!is_ours) return false;

  Relation table = open_for_inspection(id);
  visit_packed_rows(table, [](TupleTableSlot* slot, const PackedRow& row, bool is_first) {
    verify_against_summaries(slot, row);
    if (is_first) verify_is_listed(row);
  });
  table_close(table, AccessShareLock);
  return true;
}

void report_compression(Oid id, FunctionCallInfo call) {
  InitMaterializedSRF(call, 0);
  Relation table = open_for_inspection(id);
  TupleDesc columns = RelationGetDescr(table);
  const std::span totals(static_cast<ColumnTotals*>(palloc0(sizeof(ColumnTotals) * columns->natts)),
                         columns->natts);
  int64 packed = 0;
  int64 groups = 0;
  const int64 plain =
      visit_packed_rows(table, [&](TupleTableSlot*, const PackedRow& row, bool is_first) {
        ++packed;
        if (!is_first) return;
        ++groups;
        add_group(row, totals);
      });

  const auto* result = reinterpret_cast<ReturnSetInfo*>(call->resultinfo);
  for (int i = 0; i < columns->natts; ++i) {
    const Form_pg_attribute column = TupleDescAttr(columns, i);
    if (column->attisdropped) continue;
    Datum values[] = {NameGetDatum(&column->attname),
                      Int64GetDatum(totals[i].raw_bytes),
                      Int64GetDatum(totals[i].stored_bytes),
                      Int64GetDatum(totals[i].dictionary_bytes),
                      Int64GetDatum(packed),
                      Int64GetDatum(plain),
                      Int64GetDatum(groups)};
    bool is_null[lengthof(values)] = {};
    tuplestore_putvalues(result->setResult, result->setDesc, values, is_null);
  }
  table_close(table, AccessShareLock);
}

}  // namespace winnow
