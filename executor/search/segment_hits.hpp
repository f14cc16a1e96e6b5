// Reads the sort keys of one segment's docs, and passes on those that belong in a batch.
#pragma once

#include <optional>
#include <vector>

#include "executor/search/hit_collector.hpp"

namespace winnow {

class SegmentHits final : public SegmentCollector {
 public:
  SegmentHits(HitCollector& all, uint32_t segment);

  void collect(DocId doc, float score) override {
    offer(doc, score);
    if (prunes_) raise_threshold();
  }

  bool collect_window(const Window& window) override {
    window.for_each([&](DocId doc) { offer(doc, kNotScored); });
    return true;
  }

  bool collect_list(std::span<const DocId> docs) override {
    for (const DocId doc : docs) offer(doc, kNotScored);
    return true;
  }

  bool jump_to(DocId first) override;

  Tid tid(DocId doc) { return directory_.tid(doc); }

  // Reads a fast field's stored values.
  struct FieldReader {
    FieldReader(const Segment& segment, FieldId field);
    void read(DocId doc, KeyValue& value);

    FieldId field;
    Column column;
    std::optional<TermCursor> terms;  // of a Keyword field
    int64_t ordinal = -1;             // that `terms` is on
  };

 private:
  void offer(DocId doc, float score);
  void raise_threshold();
  FieldReader& reader(FieldId field);
  bool read_key(size_t key, size_t& expressions);
  bool read_score();
  bool may_pass_quals();
  bool read_expression(KeyExpression& expression, size_t key);
  bool has_beaten_keyword(DocId doc);
  void note_beaten_keyword();

  const Search& search_;
  uint32_t segment_;
  HitCollector& all_;
  bool prunes_;       // the order starts with the best score
  bool all_present_;  // every doc that is offered is a row of the result
  bool sorts_by_keyword_;
  PageDirectory directory_;
  std::optional<SegmentFormula> quals_;
  std::vector<FieldReader> readers_;
  Hit candidate_;
  float least_score_;  // that the quals let through
  Tid last_tid_;       // below those of the docs to come

  // If the first key is a keyword, the ordinals that have lost and so always will.
  IntegerRange unbeaten_{0, INT64_MAX};  // where the dictionary is in the key's order
  std::vector<bool> beaten_;             // where it is not
};

}  // namespace winnow
