// Scores a segment's docs.
#pragma once

#include <memory>

#include "am/segment/filter.hpp"
#include "text/search/collector.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

// Offers `collector` every doc that passes `filter`, is not deleted and reaches its threshold, in
// ascending order. Docs that pass the filter but do not match `query` score 0. The query's leaves
// name fields by FieldId; it must have no phrase on a field without positions.
//
// A caller that has those docs already, or the only ones among them that it wants, passes them as
// `matches`. The filter then only guides the choice of algorithm, and is not evaluated.
void rank_docs(const Segment& segment, const Filter& filter, const WeightedQuery& query,
               TopKAlgorithm algorithm, SegmentCollector& collector, DocSet* matches = nullptr);

// Scores of single docs, for scans in another order. Ascending order is the fastest.
class DocScorer {
 public:
  DocScorer(const Segment& segment, const WeightedQuery& query);
  ~DocScorer();

  float score(DocId doc);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace winnow
