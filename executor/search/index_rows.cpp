#include "executor/search/index_rows.hpp"

extern "C" {
#include "access/xact.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "tcop/pquery.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// For so many pages, copying the map takes as long as fetching one more row.
constexpr uint64_t kPagesPerRow = 4096;

// WHERE CURRENT OF needs a row's own TID, which after a HOT update is not the index's.
bool runs_in_cursor(const EState* executor) {
  return ActivePortal != nullptr && ActivePortal->visible && ActivePortal->name[0] != '\0' &&
         ActivePortal->queryDesc != nullptr && ActivePortal->queryDesc->estate == executor;
}

}  // namespace

// It is right for the same reasons as a VisibleDocs. SERIALIZABLE locks each row as it is fetched.
NotAllVisiblePages IndexRows::read_map(const IndexSnapshot& docs) const {
  if (IsolationIsSerializable() || runs_in_cursor(scan_->ps.state)) {
    return NotAllVisiblePages::all();
  }
  NotAllVisiblePages pages = NotAllVisiblePages::read(scan_->ss_currentRelation, docs);
  return docs.saw_deletions() ? NotAllVisiblePages::all() : std::move(pages);
}

bool IndexRows::fill(const IndexSnapshot& docs, const FoundDoc& hit) {
  if (!pages_) {
    const uint32_t pages = docs.table_pages(hit.segment).second;
    if (++hits_ <= SearchPlan::kRowsFromTable + pages / kPagesPerRow) return false;
    pages_ = read_map(docs);
  }
  if (pages_->contains(hit.tid.block())) return false;
  if (std::exchange(segment_, hit.segment) != hit.segment) readers_.clear();

  ExprContext* context = scan_->ps.ps_ExprContext;
  TupleTableSlot* tuple = scan_->ss_ScanTupleSlot;
  pg_call([&] {
    ResetExprContext(context);
    pgstat_count_index_tuples(index_, 1);
    context->ecxt_scantuple = ExecStoreVirtualTuple(ExecClearTuple(tuple));
  });
  ItemPointerSet(&tuple->tts_tid, hit.tid.block(), hit.tid.offset());
  for (size_t i = 0, next_reader = 0; i < fields_.size(); ++i) {
    if (fields_[i] == SearchPlan::kTid) {
      tuple->tts_values[i] = PointerGetDatum(&tuple->tts_tid);
      tuple->tts_isnull[i] = false;
      continue;
    }
    const auto field = static_cast<FieldId>(fields_[i]);
    if (next_reader == readers_.size()) readers_.emplace_back(docs.segments()[segment_], field);
    readers_[next_reader++].read(hit.doc, value_);
    tuple->tts_values[i] = value_.restore(columns_[field].codec, context->ecxt_per_tuple_memory);
    tuple->tts_isnull[i] = value_.is_null;
  }
  return true;
}

void IndexRows::forget_docs() {
  readers_.clear();
  pages_.reset();
  hits_ = 0;
}

}  // namespace winnow
