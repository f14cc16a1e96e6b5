// Reads the sort keys of one segment's docs, and passes on those that belong in a batch.
#pragma once

#include <optional>
#include <vector>

#include "executor/search/search.hpp"

namespace winnow {

class SegmentHits {
 public:
  // Hits up to `after`, if there is one, have been returned already.
  SegmentHits(const Search& search, uint32_t segment, const Hit* after, HitSink& sink);

  // Reads no more keys than it takes to turn the doc down.
  void offer(DocId doc, float score = Hit::kNotScored);

  Tid tid(DocId doc) { return directory_.tid(doc); }

  // Of the last doc that got as far as needing it.
  Tid last_tid() const { return last_tid_; }

 private:
  // Reads a fast field's stored values.
  struct FieldReader {
    FieldReader(const Segment& segment, FieldId field);
    void read(DocId doc, KeyValue& value);

    FieldId field;
    Column column;
    std::optional<TermCursor> terms;  // of a Keyword field
    int64_t ordinal = -1;             // that `terms` is on
  };

  FieldReader& reader(FieldId field);
  bool read_key(size_t key, size_t& expressions);
  bool read_score();
  bool read_expression(KeyExpression& expression, KeyValue& value);
  bool has_beaten_keyword(DocId doc);
  void note_beaten_keyword();

  const Search& search_;
  uint32_t segment_;
  const Hit* after_;
  HitSink& sink_;
  bool all_present_;  // every doc that is offered is a row of the result
  PageDirectory directory_;
  std::vector<FieldReader> readers_;
  Hit candidate_;
  Tid last_tid_;

  // If the first key is a keyword, the ordinals that have lost to the sink and so always will.
  IntegerRange unbeaten_{0, INT64_MAX};  // where the dictionary is in the key's order
  std::vector<bool> beaten_;             // where it is not
};

}  // namespace winnow
