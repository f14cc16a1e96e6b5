// What the kinds of field that have terms share.
#pragma once

#include "am/segment/field.hpp"
#include "text/index/inverter.hpp"

namespace winnow {

class TermsBuilder : public FieldBuilder {
 public:
  explicit TermsBuilder(PostingDetail detail) : terms_(detail) {}

  void add(RowReader& row) override;

  size_t memory_used() const override { return terms_.memory_used(); }
  size_t memory_to_write() const override { return terms_.memory_to_write(); }

  void write(std::span<const uint32_t> rows, SegmentStreams& streams, TopBytes& top) override {
    terms_.write(rows, streams).write(top.parts);
  }

 protected:
  Inverter terms_;
};

// These two are for a field that has any number of terms a row, and no other part.
std::unique_ptr<FieldTop> read_terms(ByteReader& in, FieldSpec spec, DocId doc_count);
std::unique_ptr<FieldBuilder> build_terms(FieldSpec spec);

// Merges the dictionaries, postings and NULLs. `norms` is as for a TermFieldWriter. Unless it is
// empty, `term_ids` learns the term of each doc that has one.
TermFieldTop merge_terms(const FieldMerge& from, SegmentStreams& streams, Bytes norms = {},
                         std::span<uint32_t> term_ids = {});

}  // namespace winnow
