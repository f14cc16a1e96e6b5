// Joins a score's searches into the one weighted query that both an index and a row are scored by.
#pragma once

#include <optional>
#include <vector>

#include "am/analysis/bound_query.hpp"
#include "executor/score/column_statistics.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

class ScoreQuery final : private Statistics {
 public:
  // `statement` is the executor's per-query context. Only `rows` count, unless that is null.
  // `partition` is the one whose rows are scored, or InvalidOid if that makes no difference.
  ScoreQuery(MemoryContext statement, Oid table, Oid partition, RowSet* rows,
             ScannedIndex scanned = {})
      : statement_(statement),
        table_(table),
        partition_(partition),
        rows_(rows),
        scanned_(scanned) {}

  // For each of the search's columns, `names` has its name and `fields` the number that the caller
  // knows it by. Columns with one number have one name and like analyzers. Returns the search in
  // those numbers.
  const Query& add(BoundQuery search, List* names, std::span<const uint16_t> fields);

  // Reads the statistics. Nothing may be added afterwards.
  const WeightedQuery& weighted();

  // Reads now the frequencies of all the terms in the scanned index that a prefix, a fuzzy word or
  // a pattern stands for. Otherwise each is read when it is first needed.
  void read_expansions() { read_expansions(weighted().root()); }

 private:
  FieldStatistics field(uint16_t field) override {
    return columns_[field]->totals(partition_, scanned_);
  }
  uint64_t doc_frequency(uint16_t field, std::string_view term) override {
    return columns_[field]->doc_frequency(term, scanned_);
  }
  CommonCompletions completions(uint16_t field, const Query& leaf) override {
    return columns_[field]->completions(leaf, scanned_);
  }
  void prefetch(uint16_t field, std::span<const std::string_view> terms) override {
    columns_[field]->load(terms, scanned_);
  }

  void read_expansions(const WeightedQuery::Node& node);
  void prepare_leaves(Query& query, std::vector<std::vector<std::string_view>>& terms) const;

  MemoryContext statement_;
  Oid table_;
  Oid partition_;
  RowSet* rows_;
  ScannedIndex scanned_;
  std::vector<Query> searches_;
  std::vector<ColumnStatistics*> columns_;  // by field; null for one that is not searched
  std::optional<WeightedQuery> weighted_;
};

}  // namespace winnow
