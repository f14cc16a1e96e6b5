#include "executor/score/column_statistics.hpp"

#include <algorithm>
#include <list>

#include "am/index/standby_retries.hpp"
#include "am/pg/context_local.hpp"
#include "am/segment/word_counts.hpp"
#include "executor/score/row_set.hpp"

namespace winnow {
namespace {

constexpr size_t kRememberedTerms = 16384;

WordCounts with_index(WordCounts counts, const IndexSnapshot& index, FieldId field) {
  for (const Segment& segment : index.segments()) add_word_counts(segment, field, counts);
  return counts;
}

// On a standby `read` may be cut short, so it must change nothing until it has read all.
void read_counts(const StatisticsSource& source, ScannedIndex scanned,
                 const std::function<void(const IndexSnapshot&)>& read) {
  const bool is_scanned =
      source.index == scanned.oid && (!source.frozen || scanned.snapshot->has(*source.frozen));
  if (!is_scanned || !StandbyRetries().attempt([&] { read(*scanned.snapshot); })) {
    read_source(source, read);
  }
}

}  // namespace

ColumnStatistics& ColumnStatistics::of(MemoryContext statement, Oid table, const char* column,
                                       const AnalyzerSpec& analyzer, RowSet* rows) {
  auto& columns = context_local<std::list<ColumnStatistics>>(statement);
  for (ColumnStatistics& known : columns) {
    if (known.table_ == table && known.column_ == column && known.analyzer_ == analyzer &&
        known.rows_ == rows) {
      return known;
    }
  }
  return columns.emplace_back(table, column, analyzer, rows);
}

ColumnStatistics::ColumnStatistics(Oid table, const char* column, AnalyzerSpec analyzer,
                                   RowSet* rows)
    : table_(table),
      column_(column),
      analyzer_(std::move(analyzer)),
      rows_(rows),
      sources_(find_statistics_sources(table, column, analyzer_)) {}

const uint64_t* ColumnStatistics::find(std::string_view term) const {
  for (const Counts* known : {&counts_, &before_freezing_}) {
    if (const auto found = known->terms.find(term); found != known->terms.end()) {
      return &found->second;
    }
  }
  return nullptr;
}

// Nothing keeps replay from reusing frozen segments, so a standby forgets no term.
void ColumnStatistics::make_room() {
  if (counts_.size() < kRememberedTerms || reads_on_standby()) return;
  if (before_freezing_.size() == 0) {
    for (StatisticsSource& source : sources_) freeze_source(source);
    before_freezing_ = std::move(counts_);
  }
  counts_ = {};
}

void ColumnStatistics::load(std::span<const std::string_view> terms, ScannedIndex scanned) {
  make_room();
  std::vector<std::string_view> missing;
  for (const std::string_view term : terms) {
    if (find(term) == nullptr) missing.push_back(term);
  }
  if (has_totals_ && missing.empty()) return;
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());

  WordCounts counts{.terms = missing, .docs = std::vector<uint64_t>(missing.size())};
  if (!has_totals_) counts.totals.emplace();
  for (StatisticsSource& source : sources_) {
    if (rows_ != nullptr) {
      rows_->count(source, counts);
      continue;
    }
    read_counts(source, scanned, [&](const IndexSnapshot& index) {
      counts = with_index(counts, index, source.field);
      if (!has_totals_) source.first_read = index.contents();
    });
  }
  for (size_t i = 0; i < missing.size(); ++i) counts_.terms.emplace(missing[i], counts.docs[i]);

  if (has_totals_) return;
  has_totals_ = true;
  // A row that is scored need not be in the index, if that is partial or the row is new.
  totals_.docs = std::max<uint64_t>(counts.totals->docs, 1);
  totals_.tokens = std::max<uint64_t>(counts.totals->tokens, 1);
}

// A scan that starts later may have docs that the remembered counts lack.
FieldStatistics ColumnStatistics::totals(Oid partition, ScannedIndex scanned) const {
  const auto source = std::ranges::find(sources_, scanned.oid, &StatisticsSource::index);
  FieldStatistics totals = totals_;
  totals.counts_every_doc = source != sources_.end() && source->first_read != nullptr &&
                            scanned.snapshot->has(*source->first_read);
  if (has_index()) {
    const auto own = std::ranges::find(sources_, partition, &StatisticsSource::table);
    const StatisticsSource& ranking = own != sources_.end() ? *own : sources_.front();
    totals.k1 = ranking.k1;
    totals.b = ranking.b;
  }
  return totals;
}

uint64_t ColumnStatistics::doc_frequency(std::string_view term, ScannedIndex scanned) {
  const uint64_t* known = find(term);
  if (known == nullptr) {
    load({&term, 1}, scanned);
    known = find(term);
  }
  return std::min(*known, totals_.docs);  // it may have been read later than the totals
}

CommonCompletions ColumnStatistics::completions(const Query& leaf, ScannedIndex scanned) {
  const Leaf key(leaf.text, leaf.kind, leaf.distance, leaf.is_prefix, leaf.trusts_first_letter,
                 leaf.stem_letters);
  for (const Counts* known : {&counts_, &before_freezing_}) {
    if (const auto found = known->expansions.find(key); found != known->expansions.end()) {
      return found->second;
    }
  }
  make_room();
  CommonCompletions common;
  for (const StatisticsSource& source : sources_) {
    read_counts(source, scanned, [&](const IndexSnapshot& index) {
      CommonCompletions sum = common;
      for (const Segment& segment : index.segments()) sum.add(segment.terms(source.field), leaf);
      common = std::move(sum);
    });
  }
  return counts_.expansions.emplace(key, std::move(common)).first->second;
}

}  // namespace winnow
