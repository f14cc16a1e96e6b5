#include "executor/aggregate/tally_collector.hpp"

#include <algorithm>

#include "executor/aggregate/value_test.hpp"

extern "C" {
#include "miscadmin.h"
}

namespace winnow {
namespace {

class SegmentCount final : public SegmentCollector {
 public:
  explicit SegmentCount(int64& total) : total_(total) {}

  void collect(DocId /*doc*/, float /*score*/) override { ++total_; }
  bool collect_window(const Window& window) override {
    total_ += window.count();
    return true;
  }
  bool collect_list(std::span<const DocId> docs) override {
    total_ += std::ssize(docs);
    return true;
  }
  void collect_count(uint32_t docs) override { total_ += docs; }

 private:
  int64& total_;
};

void add_to_passes(std::span<PassRows> passes, size_t filter, SharedWindow docs) {
  for (PassRows& pass : passes) {
    if (static_cast<size_t>(pass.filter()) == filter) pass.add(docs);
  }
}

size_t memory_used(std::span<const PassRows> passes) {
  size_t bytes = 0;
  for (const PassRows& pass : passes) bytes += pass.memory_used();
  return bytes;
}

bool fits_work_mem(size_t bytes) { return bytes <= static_cast<size_t>(work_mem) * 1024; }

bool only_counts_matches(const AggregatePlan& plan) {
  const auto counts_all = [](const AggregateSpec& aggregate) {
    return aggregate.kind == AggregateKind::Count && aggregate.source == ArgumentSource::None &&
           aggregate.filter == 0;
  };
  return plan.keys.empty() && plan.tests.empty() && plan.sets.size() == 1 &&
         std::all_of(plan.aggregates.begin(), plan.aggregates.end(), counts_all);
}

}  // namespace

class TallyCollector::SegmentTally final : public SegmentCollector {
 public:
  SegmentTally(TallyCollector& all, uint64_t expected)
      : all_(all), expected_(expected), narrowed_(all.filters_.size()), tests_(narrowed_.size()) {
    for (const TestSpec& test : all.plan_.tests) {
      if (all.plan_.is_fixed(test.condition)) continue;
      tests_[test.filter].emplace_back(test.condition, *all.values_);
    }
  }

  void collect(DocId doc, float /*score*/) override { collect_list({&doc, 1}); }

  bool collect_window(const Window& window) override {
    narrow(window);
    if (all_.plan_.unnested_field != kNoField) {
      if (!elements_)
        elements_.emplace(all_.context_, all_.values_->segment(), all_.plan_.unnested_field);
      elements_->add(narrowed_);
      return fits_work_mem(elements_->memory_used());
    }
    for (size_t i = 0; i < narrowed_.size(); ++i) {
      add_to_passes(passes(), i, SharedWindow(narrowed_[i]));
    }
    return fits_work_mem(memory_used(passes_));
  }

  bool collect_list(std::span<const DocId> docs) override {
    if (narrowed_.size() > 1 || !tests_[0].empty() || all_.plan_.unnested_field != kNoField) {
      return SegmentCollector::collect_list(docs);
    }
    for_each_run(
        docs, [&](std::span<const DocId> run) { add_to_passes(passes(), 0, SharedWindow(run)); });
    return fits_work_mem(memory_used(passes_));
  }

  void merge() override {
    all_.elements_ = std::exchange(elements_, std::nullopt);
    all_.finish_passes(std::exchange(passes_, {}));
  }

 private:
  std::span<PassRows> passes() {
    if (passes_.empty()) passes_ = all_.start_passes(expected_);
    return passes_;
  }

  void narrow(const Window& window) {
    const Segment& segment = all_.values_->segment();
    for (size_t i = 0; i < narrowed_.size(); ++i) {
      Window& docs = narrowed_[i] = i == 0 ? window : narrowed_[0];
      if (sets_.size() < i) {
        if (narrowed_[0].empty()) continue;
        sets_.push_back(matching_docs(segment, all_.filter(i)));
      }
      if (i > 0 && sets_[i - 1] == nullptr) {
        docs.clear(window.start);
      } else if (i > 0) {
        sets_[i - 1]->restrict(docs);
      }
      for (ValueTest& test : tests_[i]) test.restrict(docs);
      all_.filters_[i].raise_errors_of(segment, docs);
    }
  }

  TallyCollector& all_;
  uint64_t expected_;
  std::vector<DocSetPtr> sets_;   // for each FILTER
  std::vector<Window> narrowed_;  // for each filter, the last window's docs that pass it
  std::vector<std::vector<ValueTest>> tests_;  // for each filter
  std::vector<PassRows> passes_;
  std::optional<ElementMatches> elements_;
};

TallyCollector::TallyCollector(AggregateContext& context, const AggregatePlan& plan,
                               std::deque<FilterState>& filters)
    : context_(context), plan_(plan), passes_(plan_tally_passes(plan)), filters_(filters) {
  for (const TallyPass& pass : passes_) {
    std::optional<FacetLeaders>& leaders = leaders_.emplace_back();
    if (plan.role == ScanRole::Sole &&
        FacetLeaders::suits(pass, plan.aggregates, *context.columns)) {
      leaders.emplace(context, pass, plan.aggregates);
    }
  }
}

void TallyCollector::evaluate_where() {
  evaluated_ = 0;
  filter(0);
  only_counts_ = only_counts_matches(plan_) && !filters_.front().has_errors();
}

// They are first asked for in order.
const Filter& TallyCollector::filter(size_t position) {
  using enum FilterState::Errors;
  FilterState& state = filters_[position];
  if (position == evaluated_) {
    state.evaluate_exactly(context_.node->ps.ps_ExprContext,
                           position == 0 ? UnlessRowsAreHidden : WhenReached);
    ++evaluated_;
  }
  return state.filter();
}

std::unique_ptr<SegmentCollector> TallyCollector::open(uint32_t segment, uint64_t expected) {
  if (only_counts_) return std::make_unique<SegmentCount>(count_);
  values_.emplace(context_, segments_[segment]);
  return std::make_unique<SegmentTally>(*this, expected);
}

// An array of counts has to be cleared and searched, which must not outweigh the matches. Together
// the arrays leave half of work_mem free.
std::vector<PassRows> TallyCollector::start_passes(uint64_t expected) {
  constexpr uint64_t kCellsPerMatch = 16;
  constexpr uint64_t kCheapCells = 4096;
  constexpr uint64_t kMostCells = 1 << 22;
  std::vector<PassRows> passes;
  passes.reserve(passes_.size());
  for (const TallyPass& pass : passes_) {
    const uint64_t affordable =
        static_cast<uint64_t>(work_mem) * 1024 / 2 / sizeof(uint32_t) / passes_.size();
    passes.emplace_back(
        pass, plan_, *values_,
        std::min({kCheapCells + kCellsPerMatch * expected, affordable, kMostCells}));
  }
  return passes;
}

void TallyCollector::finish_passes(std::vector<PassRows> passes) {
  for (size_t i = 0; i < passes.size(); ++i) {
    const Tally& tally = passes[i].finish();
    if (leaders_[i] && leaders_[i]->take(values_->segment(), tally)) passes[i].skip_rows();
  }
  merged_ = std::move(passes);
  next_merged_ = 0;
}

// Tallies the next element's docs, or as many of them as work_mem allows.
bool TallyCollector::tally_next_element() {
  const auto fails = [&](const TestSpec& test) {
    return plan_.is_fixed(test.condition) && !values_->holds(test.condition, std::nullopt);
  };
  while (!elements_->has_windows()) {
    if (!elements_->next_element()) return false;
    values_->set_element(elements_->element());
    if (std::any_of(plan_.tests.begin(), plan_.tests.end(), fails)) elements_->skip_windows();
  }
  std::vector<PassRows> passes = start_passes(0);
  do {
    elements_->take_window([&](size_t filter, const Window& window) {
      add_to_passes(passes, filter, SharedWindow(window));
    });
  } while (elements_->has_windows() && fits_work_mem(memory_used(passes)));
  finish_passes(std::move(passes));
  return true;
}

bool TallyCollector::next(TupleTableSlot* row) {
  do {
    for (; next_merged_ < merged_.size(); ++next_merged_) {
      if (merged_[next_merged_].next(row)) return true;
    }
    merged_.clear();
  } while (elements_ && tally_next_element());
  elements_.reset();
  return false;
}

bool TallyCollector::next_total(TupleTableSlot* row) {
  if (count_ > 0) {
    start_aggregate_row(plan_.sets.front(), 0, row);
    for (const AggregateSpec& count : plan_.aggregates) {
      set_column(row, count.column, {Int64GetDatum(count_), false});
    }
    count_ = 0;
    return true;
  }
  return std::any_of(leaders_.begin(), leaders_.end(), [&](auto& leaders) {
    return leaders && leaders->flush(row, plan_.keys.size());
  });
}

void TallyCollector::clear() {
  count_ = 0;
  merged_.clear();
  elements_.reset();
  values_.reset();
  for (std::optional<FacetLeaders>& leaders : leaders_) {
    if (leaders) leaders->clear();
  }
}

}  // namespace winnow
