// Fetches a search scan's rows from the table, through its access method, into the scan tuple.
#pragma once

#include <vector>

#include "columnar/page_directory.hpp"
#include "executor/search/search_plan.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

struct IndexFetchTableData;

namespace winnow {

// An owner that ends normally calls close().
class TableRows {
 public:
  TableRows(ScanState* scan, const SearchPlan& plan, Relation index);

  // What fetch() must do until the next call.
  void require(bool recheck, bool spare_columns);

  // Fills the scan tuple but for its scores, and resets the per-tuple memory. False if the snapshot
  // sees no version of the row, or if that fails a recheck.
  bool fetch(Tid tid);

  // Fills all the scan tuple's columns from a row that has been fetched elsewhere.
  void take(TupleTableSlot* row);

  // Whether fetch() is going to succeed, without a visit to a page that is all-visible. It errs
  // only on a row that VACUUM has removed since the index was read.
  bool seems_present(Tid tid);

  bool rechecks() const { return rechecks_; }
  bool fills_spare_columns() const { return fills_spare_columns_; }
  uint64_t fetches() const { return fetches_; }

  // Gives up its pins. The scan tuple is no longer valid.
  void release();
  void close();

 private:
  struct Column {
    int position;
    AttrNumber attribute;
    ExprState* special;  // a system column or the whole row
  };

  void add_columns(const SearchPlan& plan);
  bool find(Tid tid);
  void fill_scan_tuple(TupleTableSlot* row, size_t columns);

  ScanState* scan_;
  Relation index_;
  ExprState* recheck_ = nullptr;
  std::vector<Column> columns_;  // the spare ones last
  size_t plain_columns_;
  size_t filled_columns_ = 0;
  size_t decoded_columns_ = SIZE_MAX;  // how many of them a columnar table was told of
  bool rechecks_ = false;
  bool fills_spare_columns_ = false;

  IndexFetchTableData* fetcher_ = nullptr;
  TupleTableSlot* row_ = nullptr;
  Buffer visibility_page_ = InvalidBuffer;
  uint64_t fetches_ = 0;
};

}  // namespace winnow
