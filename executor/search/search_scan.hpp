// A search scan while it runs.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "am/index/standby_retries.hpp"
#include "executor/filter/filter_state.hpp"
#include "executor/search/index_rows.hpp"
#include "executor/search/tid_lookup.hpp"
#include "text/index/counters.hpp"

namespace winnow {

class ScoreFloor;

// It reads nothing until a row is asked for, so a partition that an Append never reaches costs
// little. An owner that ends normally calls close().
class SearchScan {
 public:
  // `bitmap_scan` is null unless the scan looks up another index's rows.
  SearchScan(ScanState* node, const SearchPlan& plan, Relation index, PlanState* bitmap_scan);

  // The scan tuple, empty after the last row. `algorithm` counts when the scan starts.
  TupleTableSlot* next(TopKAlgorithm algorithm);

  // The last of them has passed the plan's quals. Plain C.
  void count_row();

  // For EvalPlanQual: makes the scan tuple from a row of the table, which the index need not have,
  // and tests all the conditions on it.
  bool recheck(TupleTableSlot* row);

  // In place of returning its rows, which it counts. See key_column.hpp.
  uint64_t read_key_column(KeyList& keys);

  // The next start takes these, if not null, instead of evaluating the filter. They are the matches
  // of this scan's conditions in its index, for the parameters as they then are.
  void start_from(std::unique_ptr<MatchCache> matches) { next_cache_ = std::move(matches); }

  // The next row is the first again, for the parameters as they then are.
  void restart();
  void close();

  const SearchPlan& plan() const { return plan_; }
  Relation index() const { return index_; }
  const FilterState& filter() const { return filter_; }
  const Ordering& ordering() const { return ordering_; }

  const SearchCounters& counters() const { return counters_; }
  const PostingCounters& postings() const { return postings_; }
  uint64_t table_fetches() const { return rows_.fetches() + visibility_fetches_; }
  bool scored_rows() const { return scored_rows_; }

 private:
  // Stands for a sequence of rows.
  struct RowDigest {
    void add(Tid tid) {
      ++count;
      hash = (hash + tid.value()) * 0x9E3779B97F4A7C15;
    }
    bool operator==(const RowDigest&) const = default;

    uint64_t count = 0;
    uint64_t hash = 0;
  };

  VisibleDocs* visible_docs();
  const IndexSnapshot& open_snapshot();
  void prepare(TopKAlgorithm algorithm, uint64_t rows);
  void start(TopKAlgorithm algorithm);
  std::optional<double> limit_rows();
  uint64_t expected_rows();
  uint64_t rows_per_group();
  void raise_floor();
  void pass_returned_rows();
  const FoundDoc* next_visible(uint64_t passed);
  bool read_row(const FoundDoc& hit);
  bool next_row();
  void add_scores(const FoundDoc& hit);
  void store_score(size_t position, float score);
  void stop();
  void release_docs();
  void drop_docs();
  void release_idle_pages();

  ScanState* node_;
  SearchPlan plan_;
  Relation index_;
  std::shared_ptr<const IndexColumns> columns_;
  Ordering ordering_;
  TableRows rows_;
  List* limits_ = NIL;          // ExprStates
  List* rows_per_group_ = NIL;  // the same
  ExprState* row_conditions_ = nullptr;
  std::optional<Formula> quals_;

  // The docs come from one of the next three, of which the last two are kept through rescans. What
  // follows holds their pages, and so is destroyed first.
  std::unique_ptr<MatchCache> cache_;
  std::optional<IndexSnapshot> snapshot_;
  std::optional<VisibleDocs> visible_;
  std::optional<DeadSegments> dead_;

  FilterState filter_;
  std::unique_ptr<MatchCache> next_cache_;
  std::vector<ScanScore> scores_;
  std::vector<KeyExpression> expressions_;
  IndexRows index_rows_;
  std::optional<TidLookup> lookup_;
  std::optional<Search> search_;  // a lookup keeps it for as long as these parameters stay the same
  std::optional<Bitmapset*> search_parameters_;  // none if it has to be made anew in any case
  std::unique_ptr<HitStream> hits_;              // null before the start and after the end
  ScoreFloor* floor_ = nullptr;
  const FoundDoc* last_hit_ = nullptr;
  bool finished_ = false;
  StandbyRetries retries_;
  std::optional<double> rows_left_;  // until the plan's stop
  float last_score_ = kNotScored;    // of the last of those rows so far
  RowDigest returned_;               // since the last restart()

  SearchCounters counters_;
  PostingCounters postings_;
  uint64_t visibility_fetches_ = 0;
  bool scored_rows_ = false;  // rather than docs
};

}  // namespace winnow
