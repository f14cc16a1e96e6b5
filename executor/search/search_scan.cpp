#include "executor/search/search_scan.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "executor/search/score_floor.hpp"

extern "C" {
#include "executor/executor.h"
#include "optimizer/clauses.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/rel.h"
}

namespace winnow {

SearchScan::SearchScan(ScanState* node, const SearchPlan& plan, Relation index,
                       PlanState* bitmap_scan)
    : node_(node),
      plan_(plan),
      index_(index),
      columns_(IndexColumns::of(index)),
      ordering_(plan, *columns_),
      rows_(node, plan, index),
      limits_(pg_call([&] { return ExecInitExprList(plan.limits, &node->ps); })),
      rows_per_group_(pg_call([&] { return ExecInitExprList(plan.rows_per_group, &node->ps); })),
      filter_(index, plan.filter, plan.values, &node->ps),
      index_rows_(node, plan, index, *columns_) {
  if (node->ps.state->es_epq_active != nullptr) {
    row_conditions_ = pg_call([&] { return ExecInitQual(plan.row_conditions, &node->ps); });
  }
  for (int i = 0; i < list_length(plan.score_calls); ++i) {
    scores_.emplace_back(&node->ps, list_nth_node(FuncExpr, plan.score_calls, i),
                         static_cast<List*>(list_nth(plan.score_fields, i)));
  }
  for (const SortKey& key : plan.keys) {
    if (key.kind != SortKey::Kind::Expression) continue;
    void* expression = list_nth(plan.key_expressions, static_cast<int>(expressions_.size()));
    expressions_.emplace_back(node, plan, key, as_expr(expression), *columns_);
  }
  if (bitmap_scan != nullptr) {
    lookup_.emplace(bitmap_scan);
    pg_call([&] {
      Node* inputs = as_node(list_make2(plan.values, plan.score_calls));
      if (!contain_subplans(inputs)) search_parameters_ = pull_paramids(as_expr(inputs));
    });
  }
  if (plan.qual_formula) quals_.emplace(&node->ps, plan.qual_formula, *columns_);
}

VisibleDocs* SearchScan::visible_docs() {
  if (cache_) return &cache_->visible();
  return visible_ ? &*visible_ : nullptr;
}

// Only sort expressions and groups need to know for certain which docs are visible before fetching
// their rows.
const IndexSnapshot& SearchScan::open_snapshot() {
  if (cache_) return cache_->visible().index();
  if (!snapshot_ && !visible_) {
    Snapshot snapshot = node_->ps.state->es_snapshot;
    pg_call([&] { PredicateLockRelation(index_, snapshot); });
    if ((expressions_.empty() || !plan_.decides_rows) && plan_.group_fields.empty()) {
      snapshot_.emplace(index_, snapshot, retries_.pages_to_copy());
    } else {
      visible_.emplace(node_->ss_currentRelation, index_, snapshot, retries_.pages_to_copy());
    }
  }
  return snapshot_ ? *snapshot_ : visible_->index();
}

void SearchScan::prepare(TopKAlgorithm algorithm, uint64_t rows) {
  release_docs();
  dead_.reset();
  if (cache_ || next_cache_) index_rows_.forget_docs();
  cache_ = std::move(next_cache_);
  const Filter& filter = cache_ ? cache_->filter() : filter_.evaluate(node_->ps.ps_ExprContext);
  const IndexSnapshot& snapshot = open_snapshot();
  if (cache_) {
    counters_.segments_cached += cache_->segments_covered();
  } else {
    pg_call([&] { pgstat_count_index_scan(index_); });
  }

  bool scores_rows = false;
  for (ScanScore& score : scores_) {
    score.start({RelationGetRelid(index_), &snapshot}, *columns_);
    scores_rows = scores_rows || !score.comes_from_index();
  }
  scored_rows_ = scored_rows_ || scores_rows;
  rows_.require(!cache_ && !filter_.exact(), scores_rows);

  if (plan_.floor_id != 0 && rows > 0) {
    floor_ = &ScoreFloor::of(node_->ps.state, plan_.floor_id, rows);
  }

  // A retry must not find other statistics. A top-k reads those that it needs for its first batch.
  const bool is_one_batch =
      rows > 0 && plan_.batch_percent == 100 && plan_.batch_extra == 0 && node_->ps.qual == nullptr;
  if (reads_on_standby() && !(is_one_batch && scores_.size() == 1 && !plan_.keys.empty() &&
                              ordering_[0].kind == SortKey::Kind::Score)) {
    for (ScanScore& score : scores_) {
      if (score.comes_from_index()) score.read_expansions();
    }
  }
  // Bounds on scores assume that no segment is newer than the statistics.
  if (retries_.has_retried()) algorithm = TopKAlgorithm::Exhaustive;

  dead_.emplace(node_->ss_currentRelation, node_->ps.state->es_snapshot, snapshot);
  ScanScore* const score = scores_.empty() ? nullptr : &scores_.front();
  search_.emplace(Search{.matches = {.segments = snapshot.segments(),
                                     .filter = filter,
                                     .cache = cache_.get(),
                                     .query = score != nullptr ? score->query() : nullptr,
                                     .algorithm = algorithm},
                         .lookup = lookup_ ? &*lookup_ : nullptr,
                         .ordering = ordering_,
                         .expressions = expressions_,
                         .quals = quals_ && score->comes_from_index() ? &*quals_ : nullptr,
                         .score = score,
                         .visible = visible_docs(),
                         .decides_rows = plan_.decides_rows,
                         .dead = *dead_,
                         .rows = rows_,
                         .least_score = floor_ != nullptr ? floor_->value() : 0,
                         .counters = counters_,
                         .group_fields = plan_.group_fields});
}

void SearchScan::start(TopKAlgorithm algorithm) {
  const uint64_t rows = expected_rows();
  if (!search_ || !lookup_ || cache_ || next_cache_) prepare(algorithm, rows);
  search_->rows_per_group = rows_per_group();
  if (!plan_.keys.empty()) {
    hits_ = ordered_hits(*search_, rows);
  } else {
    hits_ = lookup_ ? looked_up_hits(*search_) : unordered_hits(*search_);
  }
  if (plan_.stop != SearchPlan::Stop::Never && returned_.count == 0) rows_left_ = limit_rows();
  pass_returned_rows();
}

// After a retry the rows come in the same order as before, since their statistics have been read.
void SearchScan::pass_returned_rows() {
  RowDigest passed;
  while (passed.count < returned_.count) {
    check_interrupts();
    const FoundDoc* hit = next_visible(passed.count);
    if (hit == nullptr) break;
    passed.add(hit->tid);
  }
  if (passed != returned_) raise_recovery_conflict(index_);
}

// Nothing for LIMIT ALL.
std::optional<double> SearchScan::limit_rows() {
  double rows = 0;
  ListCell* cell;
  foreach (cell, limits_) {
    bool is_null = false;
    const Datum value = pg_call([&] {
      return ExecEvalExprSwitchContext(lfirst_node(ExprState, cell), node_->ps.ps_ExprContext,
                                       &is_null);
    });
    if (is_null && foreach_current_index(cell) == 0) return std::nullopt;
    if (!is_null) rows += static_cast<double>(DatumGetInt64(value));
  }
  return rows;
}

uint64_t SearchScan::expected_rows() {
  const std::optional<double> rows = limit_rows();
  if (!rows) return 0;
  constexpr double kMostRows = 1e15;
  return static_cast<uint64_t>(
      std::clamp(*rows * plan_.batch_percent / 100 + plan_.batch_extra, 0.0, kMostRows));
}

uint64_t SearchScan::rows_per_group() {
  if (rows_per_group_ == NIL) return 0;
  bool is_null = false;
  const Datum rows = pg_call([&] {
    return ExecEvalExprSwitchContext(linitial_node(ExprState, rows_per_group_),
                                     node_->ps.ps_ExprContext, &is_null);
  });
  return is_null ? 1 : std::max<int64_t>(DatumGetInt64(rows), 1);
}

TupleTableSlot* SearchScan::next(TopKAlgorithm algorithm) {
  if (finished_) return node_->ss_ScanTupleSlot;

  const PostingCounters before = posting_counters;
  const bool is_first = !hits_;
  bool found = false;
  const auto read_on = [&] {
    if (!hits_) start(algorithm);
    found = next_row();
  };
  while (!retries_.attempt(read_on)) {
    if (floor_ != nullptr) floor_->abandon();
    drop_docs();
  }
  if (found) {
    if (is_first && floor_ != nullptr) raise_floor();
  } else {
    stop();
    rows_.release();
    finished_ = true;
  }
  // The scans of all of a table's partitions may be kept waiting at their first row or their end.
  if ((is_first || finished_) && node_->ss_currentRelation->rd_rel->relispartition) {
    release_idle_pages();
  }
  if (VisibleDocs* visible = visible_docs()) visibility_fetches_ += visible->take_heap_fetches();
  postings_.blocks_opened += posting_counters.blocks_opened - before.blocks_opened;
  postings_.blocks_decoded += posting_counters.blocks_decoded - before.blocks_decoded;
  return node_->ss_ScanTupleSlot;
}

// A hit may not be a row if the plan has quals of its own, or if its page became all-visible by
// losing it.
void SearchScan::raise_floor() {
  if (open_snapshot().saw_deletions()) return;
  for (const Hit& hit : hits_->batch()) {
    if (node_->ps.qual == nullptr || hit.passes_quals) floor_->add(hit);
  }
}

const FoundDoc* SearchScan::next_visible(uint64_t passed) {
  OptionalKeys* keys = filter_.optional_keys();
  while (const FoundDoc* hit = hits_->next()) {
    const bool may_join =
        keys == nullptr || keys->admit(passed, open_snapshot().segments(), hit->segment, hit->doc);
    if (may_join && read_row(*hit)) return hit;
    check_interrupts();
  }
  return nullptr;
}

bool SearchScan::read_row(const FoundDoc& hit) {
  return (plan_.has_all_columns && !rows_.fills_spare_columns() &&
          index_rows_.fill(open_snapshot(), hit)) ||
         rows_.fetch(hit.tid);
}

bool SearchScan::next_row() {
  const bool has_enough = rows_left_ && *rows_left_ <= 0;
  if (has_enough && plan_.stop == SearchPlan::Stop::AtLimit) return false;
  const FoundDoc* hit = next_visible(returned_.count);
  if (hit == nullptr || (has_enough && hit->score < last_score_)) return false;
  if (!has_enough) last_score_ = hit->score;
  last_hit_ = hit;
  add_scores(*hit);
  if (plan_.key_position >= 0) expressions_.front().supply(hit, plan_.key_position);
  returned_.add(hit->tid);
  return true;
}

void SearchScan::add_scores(const FoundDoc& hit) {
  for (size_t i = 0; i < scores_.size(); ++i) {
    float score = i == 0 ? hit.score : kNotScored;
    if (score == kNotScored) {
      score = scores_[i].comes_from_index() ? scores_[i].of_doc(hit.segment, hit.doc)
                                            : scores_[i].of_scan_tuple();
    }
    store_score(i, score);
  }
}

void SearchScan::count_row() {
  if (filter_.has_errors() && !cache_) {
    pg_entry([&] {
      Window row;
      row.clear(window_start(last_hit_->doc));
      row.set(last_hit_->doc);
      filter_.raise_errors_of(open_snapshot().segments()[last_hit_->segment], row);
    });
  }
  if (rows_left_) --*rows_left_;
  if (OptionalKeys* keys = filter_.optional_keys()) {
    pg_entry([&] {
      keys->count_row(returned_.count, node_->ps.qual == nullptr ? hits_->next_pass() : 0);
    });
  }
}

void SearchScan::store_score(size_t position, float score) {
  TupleTableSlot* tuple = node_->ss_ScanTupleSlot;
  tuple->tts_values[plan_.column_count + position] = Float4GetDatum(score);
  tuple->tts_isnull[plan_.column_count + position] = false;
}

bool SearchScan::recheck(TupleTableSlot* row) {
  rows_.take(row);
  for (size_t i = 0; i < scores_.size(); ++i) store_score(i, scores_[i].of_scan_tuple());
  if (!pg_call([&] { return ExecQual(row_conditions_, node_->ps.ps_ExprContext); })) return false;
  if (plan_.key_position >= 0) expressions_.front().supply(nullptr, plan_.key_position);
  return true;
}

void SearchScan::restart() {
  if (floor_ != nullptr) floor_->abandon();
  stop();
  returned_ = {};
  rows_left_.reset();
  if (lookup_) {
    Bitmapset* changed = node_->ps.chgParam;
    if (!search_parameters_ || bms_overlap(changed, *search_parameters_)) search_.reset();
    pg_call([&] { lookup_->rescan(changed); });
  }
  if (OptionalKeys* keys = filter_.optional_keys()) keys->restart();
  if (quals_) quals_->restart();
  for (KeyExpression& expression : expressions_) {
    if (Formula* formula = expression.formula()) formula->restart();
  }
}

void SearchScan::stop() {
  if (hits_) hits_->close();
  hits_.reset();
  if (OptionalKeys* keys = filter_.optional_keys()) keys->release_pages();
  if (!lookup_) release_docs();
  finished_ = false;
}

void SearchScan::release_docs() {
  if (lookup_) lookup_->release_pages();
  index_rows_.release_pages();
  for (ScanScore& score : scores_) score.release();
}

void SearchScan::release_idle_pages() {
  release_docs();
  if (snapshot_) snapshot_->release_idle_pages();
  if (VisibleDocs* visible = visible_docs()) visible->release_idle_pages();
}

void SearchScan::drop_docs() {
  stop();
  release_docs();
  search_.reset();
  index_rows_.forget_docs();
  dead_.reset();
  snapshot_.reset();
  visible_.reset();
  cache_.reset();
}

void SearchScan::close() {
  drop_docs();
  rows_.close();
  next_cache_.reset();
}

}  // namespace winnow
