#include "executor/aggregate/tally_collector.hpp"

#include <algorithm>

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
  void collect_count(uint32_t docs) override { total_ += docs; }

 private:
  int64& total_;
};

}  // namespace

class TallyCollector::SegmentTally final : public SegmentCollector {
 public:
  SegmentTally(TallyCollector& all, uint64_t expected) : all_(all), expected_(expected) {
    for (const Filter* filter : std::span(all.filters_).subspan(1)) {
      sets_.push_back(matching_docs(all.values_->segment(), *filter));
    }
  }

  void collect(DocId doc, float /*score*/) override {
    Window window;
    window.clear(window_start(doc));
    window.set(doc);
    collect_window(window);
  }

  bool collect_window(const Window& window) override {
    add_to_passes(0, window);
    for (size_t i = 0; i < sets_.size(); ++i) {
      if (sets_[i] == nullptr) continue;
      Window narrowed = window;
      sets_[i]->restrict(narrowed);
      add_to_passes(i + 1, narrowed);
    }
    size_t bytes = 0;
    for (const PassRows& pass : passes_) bytes += pass.memory_used();
    return bytes <= static_cast<size_t>(work_mem) * 1024;
  }

  void merge() override {
    for (size_t i = 0; i < passes_.size(); ++i) {
      const Tally& tally = passes_[i].finish();
      std::optional<FacetLeaders>& leaders = all_.leaders_[i];
      if (leaders && leaders->take(all_.values_->segment(), tally)) passes_[i].skip_rows();
    }
    all_.merged_ = std::exchange(passes_, {});
    all_.next_merged_ = 0;
  }

 private:
  std::vector<PassRows>& passes() {
    if (!passes_.empty()) return passes_;
    passes_.reserve(all_.passes_.size());
    for (const TallyPass& pass : all_.passes_) {
      passes_.emplace_back(pass, all_.plan_.keys, all_.plan_.aggregates, *all_.values_,
                           max_cells());
    }
    return passes_;
  }

  void add_to_passes(size_t filter, const Window& window) {
    SharedWindow shared(window);
    for (PassRows& pass : passes()) {
      if (static_cast<size_t>(pass.filter()) == filter) pass.add(shared);
    }
  }

  // An array of counts has to be cleared and searched, which must not outweigh the matches.
  // Together the arrays leave half of work_mem free.
  size_t max_cells() const {
    constexpr uint64_t kCellsPerMatch = 16;
    constexpr uint64_t kCheapCells = 4096;
    constexpr uint64_t kMostCells = 1 << 22;
    const uint64_t affordable =
        static_cast<uint64_t>(work_mem) * 1024 / 2 / sizeof(uint32_t) / all_.passes_.size();
    return std::min({kCheapCells + kCellsPerMatch * expected_, affordable, kMostCells});
  }

  TallyCollector& all_;
  uint64_t expected_;
  std::vector<DocSetPtr> sets_;  // for each FILTER
  std::vector<PassRows> passes_;
};

TallyCollector::TallyCollector(AggregateContext& context, const AggregatePlan& plan)
    : context_(context),
      plan_(plan),
      passes_(plan_tally_passes(plan.sets, plan.aggregates)),
      only_counts_(passes_.size() == 1 && passes_[0].only_counts() && passes_[0].filter == 0) {
  for (const TallyPass& pass : passes_) {
    std::optional<FacetLeaders>& leaders = leaders_.emplace_back();
    if (plan.role == ScanRole::Sole &&
        FacetLeaders::suits(pass, plan.aggregates, *context.columns)) {
      leaders.emplace(context, pass, plan.aggregates);
    }
  }
}

void TallyCollector::start(std::span<const Segment> segments, std::vector<const Filter*> filters) {
  segments_ = segments;
  filters_ = std::move(filters);
}

std::unique_ptr<SegmentCollector> TallyCollector::open(uint32_t segment, uint64_t expected) {
  if (only_counts_) return std::make_unique<SegmentCount>(count_);
  values_.emplace(context_, segments_[segment]);
  return std::make_unique<SegmentTally>(*this, expected);
}

bool TallyCollector::next(TupleTableSlot* row) {
  for (; next_merged_ < merged_.size(); ++next_merged_) {
    if (merged_[next_merged_].next(row)) return true;
  }
  merged_.clear();
  return false;
}

bool TallyCollector::next_total(TupleTableSlot* row) {
  if (count_ > 0) {
    start_aggregate_row(*passes_.front().set, plan_.keys.size(), row);
    const size_t columns = row->tts_tupleDescriptor->natts;
    for (size_t i = columns - plan_.aggregates.size(); i < columns; ++i) {
      set_column(row, i, {Int64GetDatum(count_), false});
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
  values_.reset();
  for (std::optional<FacetLeaders>& leaders : leaders_) {
    if (leaders) leaders->clear();
  }
}

}  // namespace winnow
