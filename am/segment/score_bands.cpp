#include "am/segment/score_bands.hpp"

#include <algorithm>
#include <cmath>

#include "text/search/reading_bounds.hpp"

namespace winnow {
namespace {

// Passes on the docs that score from `floor` to just under `ceiling`.
class Band final : public SegmentCollector {
 public:
  Band(SegmentCollector& collector, float floor, float ceiling)
      : collector_(collector), ceiling_(ceiling) {
    set_threshold(std::max(floor, collector.threshold()));
  }

  void collect(DocId doc, float score) override {
    if (score >= ceiling_) return;
    collector_.collect_ranked(doc, score);
    set_threshold(std::max(threshold(), collector_.threshold()));
  }

 private:
  SegmentCollector& collector_;
  float ceiling_;
};

}  // namespace

void rank_in_bands(const Segment& segment, const Filter& filter, const WeightedQuery& query,
                   TopKAlgorithm algorithm,
                   const std::function<SegmentCollector&()>& next_collector, DocSet* matches) {
  if (query.required_words().empty() || algorithm == TopKAlgorithm::Exhaustive) {
    return rank_docs(segment, filter, query, algorithm, next_collector(), matches);
  }

  ReadingBounds bounds(query, segment.text_fields());

  // False if no lower score is of interest.
  float ceiling = HUGE_VALF;
  const auto rank_down_to = [&](float floor) {
    if (floor >= ceiling) return true;
    SegmentCollector& collector = next_collector();
    Band band(collector, floor, ceiling);
    bounds.watch(band);
    SegmentRanker(segment, filter, query, algorithm, matches, band.threshold(), &bounds)
        .rank(band, 0, segment.doc_count());
    ceiling = floor;
    return collector.threshold() < floor;
  };
  using enum Nearness;
  if (!is_selective(segment, filter)) {
    for (const Nearness nearness : {Exact, CommonCompletion, CommonTypo}) {
      if (!rank_down_to(bounds.floor_of(nearness))) return;
    }
  }
  rank_down_to(0);
}

}  // namespace winnow
