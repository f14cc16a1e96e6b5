#include "executor/score/column_statistics.hpp"

#include <algorithm>
#include <list>

#include "am/index/standby_retries.hpp"
#include "am/pg/context_local.hpp"
#include "am/segment/ranking.hpp"

namespace winnow {
namespace {

constexpr size_t kRememberedTerms = 16384;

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

const uint64_t* ColumnStatistics::find(std::string_view term) const {
  for (const Frequencies* known : {&frequencies_, &before_freezing_}) {
    if (const auto found = known->find(term); found != known->end()) return &found->second;
  }
  return nullptr;
}

void ColumnStatistics::make_room() {
  if (frequencies_.size() < kRememberedTerms) return;
  if (before_freezing_.empty()) {
    for (StatisticsSource& source : sources_) freeze_source(source);
    before_freezing_.swap(frequencies_);
  }
  frequencies_.clear();
}

void ColumnStatistics::load(std::span<const std::string_view> terms, ScannedIndex scanned) {
  make_room();
  Frequencies missing;
  for (const std::string_view term : terms) {
    if (find(term) == nullptr) missing.emplace(term, 0);
  }
  if (has_totals_ && missing.empty()) return;

  FieldStatistics totals;
  std::vector<uint64_t> found;
  for (StatisticsSource& source : sources_) {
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
    const bool is_scanned =
        source.index == scanned.oid && (!source.frozen || scanned.snapshot->has(*source.frozen));
    if (!is_scanned || !StandbyRetries().attempt([&] { add(*scanned.snapshot); })) {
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
  const uint64_t* known = find(term);
  if (known == nullptr) {
    load({&term, 1}, scanned);
    known = find(term);
  }
  return std::min(*known, totals_.docs);  // it may have been read later than the totals
}

}  // namespace winnow
