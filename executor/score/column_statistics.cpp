#include "executor/score/column_statistics.hpp"

#include <algorithm>
#include <list>

#include "am/index/standby_retries.hpp"
#include "am/pg/context_local.hpp"
#include "am/segment/ranking.hpp"

extern "C" {
#include "miscadmin.h"
}

namespace winnow {
namespace {

// A join may search for any number of words. Past work_mem their frequencies are read afresh.
size_t max_remembered_terms() {
  constexpr size_t kBytesPerTerm = 96;
  constexpr size_t kLeastTerms = 65536;
  return std::max(static_cast<size_t>(work_mem) * 1024 / kBytesPerTerm, kLeastTerms);
}

}  // namespace

ColumnStatistics& ColumnStatistics::of(MemoryContext statement, Oid table, const char* column,
                                       const AnalyzerSpec& analyzer) {
  auto& columns = context_local<std::list<ColumnStatistics>>(statement);
  for (ColumnStatistics& known : columns) {
    if (known.table_ == table && known.column_ == column && known.analyzer_ == analyzer) {
      return known;
    }
  }
  return columns.emplace_back(table, column, analyzer);
}

ColumnStatistics::ColumnStatistics(Oid table, const char* column, AnalyzerSpec analyzer)
    : table_(table),
      column_(column),
      analyzer_(std::move(analyzer)),
      sources_(find_statistics_sources(table, column, analyzer_)) {}

void ColumnStatistics::load(std::span<const std::string_view> terms, ScannedIndex scanned) {
  if (frequencies_.size() > max_remembered_terms()) frequencies_.clear();
  Frequencies missing;
  for (const std::string_view term : terms) {
    if (!frequencies_.contains(term)) missing.emplace(term, 0);
  }
  if (has_totals_ && missing.empty()) return;

  FieldStatistics totals;
  std::vector<uint64_t> found;
  for (const StatisticsSource& source : sources_) {
    // On a standby it may be cut short, so it changes nothing until it has read all.
    const auto add = [&](const IndexSnapshot& index) {
      FieldStatistics sum = totals;
      found.assign(missing.size(), 0);
      for (const Segment& segment : index.segments()) {
        check_interrupts();
        add_field_statistics(segment, source.field, sum);
        for (auto docs = found.begin(); const auto& entry : missing) {
          *docs++ += winnow::doc_frequency(segment, source.field, entry.first);
        }
      }
      totals = sum;
      for (auto docs = found.begin(); auto& entry : missing) entry.second += *docs++;
    };
    if (source.index != scanned.oid || !StandbyRetries().attempt([&] { add(*scanned.snapshot); })) {
      read_source(source, add);
    }
  }
  frequencies_.merge(missing);

  if (has_totals_) return;
  has_totals_ = true;
  // A row that is scored need not be in the index, if that is partial or the row is new.
  totals_.docs = std::max<uint64_t>(totals.docs, 1);
  totals_.tokens = std::max<uint64_t>(totals.tokens, 1);
  if (has_index()) {
    totals_.k1 = sources_.front().k1;
    totals_.b = sources_.front().b;
  }
}

uint64_t ColumnStatistics::doc_frequency(std::string_view term, ScannedIndex scanned) {
  auto known = frequencies_.find(term);
  if (known == frequencies_.end()) {
    load({&term, 1}, scanned);
    known = frequencies_.find(term);
  }
  return std::min(known->second, totals_.docs);  // it may have been read later than the totals
}

}  // namespace winnow
