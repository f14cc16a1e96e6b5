// Scores a segment's docs.
#pragma once

#include <memory>
#include <optional>

#include "am/segment/filter.hpp"
#include "text/search/clauses.hpp"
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

// Whether the filter's other conditions pass so few docs that all its matches are best scored.
bool is_selective(const Segment& segment, const Filter& filter);

// rank_docs() for parts of a segment, in any order, and each with a threshold of its own, which is
// at least `min_score`.
class SegmentRanker {
 public:
  SegmentRanker(const Segment& segment, const Filter& filter, const WeightedQuery& query,
                TopKAlgorithm algorithm, DocSet* matches, float min_score = 0,
                const ReadingBounds* bounds = nullptr);
  SegmentRanker(const SegmentRanker&) = delete;
  SegmentRanker& operator=(const SegmentRanker&) = delete;

  // Whether it is clear that no doc passes.
  bool is_empty() const { return plan_.is_empty; }

  // A guess at the docs that pass, or 0 where the segment had better be taken whole.
  double expected_docs() const;

  // Each end is the start of a window, or the end of the segment.
  void rank(SegmentCollector& collector, DocId begin, DocId end);

 private:
  DocId score_each_match(SegmentCollector& collector, DocId begin, DocId end, ExhaustiveStop stop);
  bool open_other_conditions();

  const Segment& segment_;
  const Filter& filter_;
  TopKAlgorithm algorithm_;
  DocSet* matches_;
  SpareMemory memory_;
  ScoringContext context_;
  ClausePlan plan_;
  std::vector<const Filter*> conjuncts_;
  double share_ = 1;  // that the filter's other conditions pass

  // Each is opened when it is first needed.
  std::optional<DocSetPtr> found_;  // by the whole filter
  std::optional<DocSetPtr> rest_;   // by the conditions that the clauses do not enforce
};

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
