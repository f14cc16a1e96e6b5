// The rows that a score counts words in, where a policy or a barrier view hides the others.
//
// The aggregate winnow.row_set collects them, and passes the set's id to winnow.bm25. It lists them
// one by one, unless an index can answer the conditions that choose them.
#pragma once

#include <map>

#include "am/segment/filter.hpp"
#include "am/segment/word_counts.hpp"
#include "executor/score/statistics_sources.hpp"
#include "executor/score/tid_set.hpp"

extern "C" {
#include "utils/snapshot.h"
}

namespace winnow {

class RowSet {
 public:
  // It lasts as long as the context, which is the executor's per-query one.
  static RowSet& make(MemoryContext statement);

  static RowSet& with_id(int64_t id);

  RowSet();
  RowSet(const RowSet&) = delete;
  RowSet& operator=(const RowSet&) = delete;
  ~RowSet();

  int64_t id() const { return id_; }

  // A row as a scan has returned it.
  void add_row(Oid table, Tid tid) { tables_[table].rows.add(tid); }

  // The rows that the snapshot sees and that pass an exact filter. Both must outlast the set's use.
  void add_rows(Oid table, Oid index, const Filter& filter, Snapshot snapshot);

  // Adds what the source has of these rows.
  void count(const StatisticsSource& source, WordCounts& counts);

  // A segment's docs for those that add_row() was given. The segment must outlive the result.
  DocSetPtr docs_in(Oid table, const Segment& segment);

 private:
  struct TableRows {
    TidSet rows;
    bool are_as_indexed = false;  // by the TIDs that an index has for them

    // Or else:
    Oid index = InvalidOid;
    const Filter* filter = nullptr;
    Snapshot snapshot = nullptr;
  };

  static void list_as_indexed(Oid table, TableRows& rows);

  int64_t id_;
  std::map<Oid, TableRows> tables_;
};

}  // namespace winnow
