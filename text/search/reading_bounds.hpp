// What the readings of the required typed words can score in one segment.
//
// In "chaqged value" no doc has the first word itself, so the best docs have one of its commonest
// corrections, and the second word as it was typed. The other readings can wait until those prove
// too few.
#pragma once

#include <vector>

#include "text/index/term_field.hpp"
#include "text/search/collector.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

// How far down the terms of a typed word a search goes. Rare completions come before any typo.
enum class Nearness : uint8_t { Exact, CommonCompletion, CommonTypo };

class ReadingBounds {
 public:
  using Node = WeightedQuery::Node;

  ReadingBounds(const WeightedQuery& query, FieldLookup fields);

  struct Word {
    const Node* node;
    std::vector<const Node*> readings;  // but for some that the segment is known to lack
    Nearness nearest = Nearness::CommonTypo;
    double shortfall = 0;  // from its `most`
    uint64_t docs = 0;     // a guess, by its nearest readings, or by all if it takes no typos
  };

  // Null unless the node is one of those words.
  const Word* find(const Node& node) const;

  // By how much the other words fall short of the `rest` of this one's readings.
  double shortfall_beside(const Word& word) const { return shortfall_ - word.shortfall; }

  // The word's score below which no doc is of interest, by the threshold of the collector that was
  // last named. That must be alive.
  void watch(const SegmentCollector& collector) { collector_ = &collector; }
  double least_wanted(const Word& word) const;

  // A score that no doc is likely to reach through a term that is less near, unless its word has no
  // nearer ones. It is 0 if there are no such terms.
  float floor_of(Nearness nearness) const;

 private:
  bool may_have(const Node& reading) const;
  uint64_t docs_of(const Node& reading) const;
  double most_from(const Node& reading) const;
  double most_beyond(const Node& reading, Nearness nearness) const;

  const WeightedQuery& query_;
  FieldLookup fields_;
  std::vector<Word> words_;  // by address
  double shortfall_ = 0;
  const SegmentCollector* collector_ = nullptr;
};

}  // namespace winnow
