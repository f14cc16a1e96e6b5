#include "executor/search/scan_score.hpp"

#include "executor/score/row_set.hpp"

extern "C" {
#include "executor/executor.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

bool analyzes_alike(const IndexColumns& columns, const BoundQuery& search,
                    std::span<const uint16_t> fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!columns[fields[i]].analyzer.analyzes_like(search.analyzers.at(i)->spec())) return false;
  }
  return true;
}

}  // namespace

ScanScore::ScanScore(PlanState* scan, FuncExpr* call, List* fields) : scan_(scan), call_(call) {
  const ScoreCall arguments(call);
  rows_ = pg_call([&] { return ExecInitExpr(arguments.rows(), scan); });
  int next_field = 0;
  for (int i = 0; i < arguments.search_count(); ++i) {
    Search& search = searches_.emplace_back();
    pg_call([&] {
      search.query = ExecInitExpr(arguments.query(i), scan);
      search.names = arguments.column_names(i);
    });
    for (int n = 0; n < list_length(search.names); ++n) {
      search.fields.push_back(static_cast<uint16_t>(list_nth_int(fields, next_field++)));
    }
  }
}

RowSet* ScanScore::counted_rows() {
  if (rows_ == nullptr) return nullptr;
  bool is_null = false;
  const Datum id =
      pg_call([&] { return ExecEvalExprSwitchContext(rows_, scan_->ps_ExprContext, &is_null); });
  return &RowSet::with_id(DatumGetInt64(id));
}

void ScanScore::start(ScannedIndex index, const IndexColumns& columns) {
  scorers_.clear();
  segments_ = index.snapshot->segments();
  const ScoreCall call(call_);
  const Oid scanned = RelationGetRelid(reinterpret_cast<ScanState*>(scan_)->ss_currentRelation);
  query_ = std::make_unique<ScoreQuery>(scan_->state->es_query_cxt, call.table(),
                                        call.has_partition() ? scanned : InvalidOid, counted_rows(),
                                        index);
  for (const Search& search : searches_) {
    bool is_null = false;
    const Datum value = pg_call(
        [&] { return ExecEvalExprSwitchContext(search.query, scan_->ps_ExprContext, &is_null); });
    if (is_null) continue;
    BoundQuery bound = BoundQuery::from_datum(value);
    if (!analyzes_alike(columns, bound, search.fields) ||
        !is_exact(query_->add(std::move(bound), search.names, search.fields), columns.schema)) {
      query_.reset();
      return;
    }
  }
}

float ScanScore::of_doc(uint32_t segment, DocId doc) {
  scorers_.resize(segments_.size());
  if (!scorers_[segment]) {
    scorers_[segment] = std::make_unique<DocScorer>(segments_[segment], query_->weighted());
  }
  return scorers_[segment]->score(doc);
}

float ScanScore::of_scan_tuple() {
  return pg_call([&] {
    if (from_row_ == nullptr) from_row_ = ExecInitExpr(&call_->xpr, scan_);
    bool is_null = false;
    return DatumGetFloat4(ExecEvalExprSwitchContext(from_row_, scan_->ps_ExprContext, &is_null));
  });
}

}  // namespace winnow
