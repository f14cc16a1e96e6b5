// Writes one field's inverted index, a term at a time.
#pragma once

#include "text/index/posting_writer.hpp"

namespace winnow {

class TermFieldWriter {
 public:
  // `norms` has a byte a doc, unless the detail is Docs, and must outlive the writer.
  TermFieldWriter(SegmentStreams& streams, PostingDetail detail, DocId doc_count, Bytes norms);

  // Takes the postings of the next term.
  PostingWriter& postings() { return postings_; }
  TermId next_term_id() const { return static_cast<TermId>(term_count_); }

  // In ascending byte order. A term without postings is left out.
  void finish_term(std::string_view term);

  // In ascending order.
  void add_null(DocId doc) { nulls_.add(doc); }

  TermFieldTop finish();

 private:
  SegmentStreams* streams_;
  TermFieldTop top_;
  Bytes norms_;
  uint32_t term_count_ = 0;
  PostingWriter postings_;
  PostingWriter nulls_;
  DictionaryWriter dictionary_;
};

}  // namespace winnow
