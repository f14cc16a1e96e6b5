// One of the scores that a search scan supplies.
#pragma once

#include <memory>
#include <vector>

#include "am/segment/ranking.hpp"
#include "am/values/index_columns.hpp"
#include "executor/score/score_call.hpp"
#include "executor/score/score_query.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

class ScanScore {
 public:
  // Takes an element of SearchPlan::score_calls and of score_fields.
  ScanScore(PlanState* scan, FuncExpr* call, List* fields);

  // Evaluates the queries, at the start of the scan and after each rescan.
  void start(ScannedIndex index, const IndexColumns& columns);

  // False if a query turns out to name another analyzer, or to need positions that the index lacks.
  bool comes_from_index() const { return query_ != nullptr; }

  // If it comes from the index.
  ScoreQuery* query() { return query_.get(); }
  void read_expansions() { query_->read_expansions(); }
  float of_doc(uint32_t segment, DocId doc);

  // If not. The scan tuple must have its spare columns.
  float of_scan_tuple();

  // Gives up its pins.
  void release() { scorers_.clear(); }

 private:
  struct Search {
    ExprState* query;
    List* names;
    std::vector<uint16_t> fields;
  };

  RowSet* counted_rows();

  PlanState* scan_;
  FuncExpr* call_;
  std::vector<Search> searches_;
  ExprState* rows_ = nullptr;  // null where all rows count
  ExprState* from_row_ = nullptr;

  std::span<const Segment> segments_;
  std::unique_ptr<ScoreQuery> query_;
  std::vector<std::unique_ptr<DocScorer>> scorers_;  // by segment, as they are needed
};

}  // namespace winnow
