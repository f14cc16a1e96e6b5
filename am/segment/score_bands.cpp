#include "am/segment/score_bands.hpp"

#include <algorithm>
#include <cmath>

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
  const float exact_floor = query.floor_of(Query::kExact);
  if (exact_floor == 0 || algorithm == TopKAlgorithm::Exhaustive) {
    return rank_docs(segment, filter, query, algorithm, next_collector(), matches);
  }

  // False if no lower score is of interest.
  float ceiling = HUGE_VALF;
  const auto rank_down_to = [&](float floor) {
    if (floor >= ceiling) return true;
    SegmentCollector& collector = next_collector();
    Band band(collector, floor, ceiling);
    SegmentRanker(segment, filter, query, algorithm, matches, band.threshold())
        .rank(band, 0, segment.doc_count());
    ceiling = floor;
    return collector.threshold() < floor;
  };
  if (is_selective(segment, filter) ||
      (rank_down_to(exact_floor) && rank_down_to(query.floor_of(Query::kCompletion)) &&
       rank_down_to(query.floor_of(Query::kTypo)))) {
    rank_down_to(0);
  }
}

}  // namespace winnow
