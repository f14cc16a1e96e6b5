// Where a search sends its matches, whether to rank, count, group or keep them. A driver opens the
// collector on a segment, feeds what it gets, and has that merge its results into the collector.
#pragma once

#include <cstdint>
#include <memory>

#include "columnar/doc_set.hpp"

namespace winnow {

enum class TopKAlgorithm : uint8_t { Auto, BlockMaxWand, MaxScore, Exhaustive };

inline constexpr float kNotScored = -1;

class SegmentCollector {
 public:
  SegmentCollector() = default;
  SegmentCollector(const SegmentCollector&) = delete;
  SegmentCollector& operator=(const SegmentCollector&) = delete;
  virtual ~SegmentCollector() = default;

  // `score` is at least threshold(), or kNotScored.
  virtual void collect(DocId doc, float score) = 0;

  // At least one doc, not scored. False if it is full, and wants a merge().
  virtual bool collect_window(const Window& window) {
    window.for_each([&](DocId doc) { collect(doc, kNotScored); });
    return true;
  }

  // The same for a DocList's docs.
  virtual bool collect_list(std::span<const DocId> docs) {
    bool has_room = true;
    for_each_run(docs, [&](std::span<const DocId> run) {
      Window window;
      window.assign(run);
      has_room &= collect_window(window);
    });
    return has_room;
  }

  // Docs come in ascending order, but may start again from `first` if this returns true. Since
  // they may then win a tie, the threshold may fall by that much.
  virtual bool jump_to(DocId /*first*/) { return false; }

  // In place of all the segment's docs, if the collector's needs allow it.
  virtual void collect_count(uint32_t /*docs*/) {}

  // Hands its collector what it has gathered since the last call.
  virtual void merge() {}

  // How ranking calls collect().
  void collect_ranked(DocId doc, float score) {
    has_ranked_docs_ = true;
    collect(doc, score);
  }
  bool has_ranked_docs() const { return has_ranked_docs_; }

  // The lowest score that is still of interest. A collector to which a tie is no use sets the next
  // float above its k-th score.
  float threshold() const { return threshold_; }

 protected:
  // While a segment is being ranked the threshold may only rise, but for jump_to().
  void set_threshold(float threshold) { threshold_ = threshold; }

 private:
  float threshold_ = 0;
  bool has_ranked_docs_ = false;
};

class Collector {
 public:
  // The less it needs, the cheaper a driver it gets.
  enum class Needs : uint8_t { Count, StoredCountOrDocs, Docs, Scores };

  Collector() = default;
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector() = default;

  virtual Needs needs() const = 0;

  // Segments come in any order, and one without a match may not come at all. `expected` is a
  // generous guess at the number of matches.
  virtual std::unique_ptr<SegmentCollector> open(uint32_t segment, uint64_t expected) = 0;
};

}  // namespace winnow
