// A column's BM25 statistics, summed over its table's partitions and fixed for a statement.
//
// An index's counts are not subject to MVCC. So that all scans, rescans and function calls of a
// statement give a row the same score, each figure is read once and remembered. A join may search
// for more words than that allows. The indexes are then frozen, and the rest are read from those.
// A standby cannot freeze them, and remembers all.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executor/score/statistics_sources.hpp"
#include "text/search/statistics.hpp"

namespace winnow {

// An index that the caller is scanning, which is read as it is instead of being opened again.
struct ScannedIndex {
  Oid oid = InvalidOid;
  const IndexSnapshot* snapshot = nullptr;
};

class RowSet;

class ColumnStatistics {
 public:
  // `statement` is the executor's per-query context, with which the result is destroyed.
  // Only `rows` count, unless that is null.
  static ColumnStatistics& of(MemoryContext statement, Oid table, const char* column,
                              const AnalyzerSpec& analyzer, RowSet* rows);

  ColumnStatistics(Oid table, const char* column, AnalyzerSpec analyzer, RowSet* rows);

  bool has_index() const { return !sources_.empty(); }

  // Reads the totals and these terms' frequencies, where not yet known, in one visit to each index.
  void load(std::span<const std::string_view> terms, ScannedIndex scanned);

  // After load(). k1 and b are those of the partition's index, or else of the first partition's.
  FieldStatistics totals(Oid partition, ScannedIndex scanned) const;
  uint64_t doc_frequency(std::string_view term, ScannedIndex scanned);

  // By the stored counts, which are at least those of the rows that count.
  CommonCompletions completions(const Query& leaf, ScannedIndex scanned);

 private:
  using Leaf = std::tuple<std::string, Query::Kind, uint32_t, bool, bool, uint8_t>;

  struct Counts {
    size_t size() const { return terms.size() + expansions.size() * CommonCompletions::kTerms; }

    std::map<std::string, uint64_t, std::less<>> terms;
    std::map<Leaf, CommonCompletions> expansions;
  };

  const uint64_t* find(std::string_view term) const;
  void make_room();

  Oid table_;
  std::string column_;
  AnalyzerSpec analyzer_;
  RowSet* rows_;
  std::vector<StatisticsSource> sources_;

  bool has_totals_ = false;
  FieldStatistics totals_;
  Counts counts_;
  Counts before_freezing_;  // never forgotten, since they cannot be read again
};

}  // namespace winnow
