#include "text/index/term_field_writer.hpp"

#include <algorithm>

namespace winnow {

TermFieldWriter::TermFieldWriter(SegmentStreams& streams, PostingDetail detail, DocId doc_count,
                                 Bytes norms)
    : streams_(&streams),
      top_{detail, doc_count},
      norms_(norms),
      postings_(streams, detail, doc_count, norms),
      nulls_(streams, PostingDetail::Docs, doc_count, {}),
      dictionary_(streams.general) {}

void TermFieldWriter::finish_term(std::string_view term) {
  check_interrupts();
  const TermEntry entry =
      postings_.finish_list(top_.detail != PostingDetail::Docs && is_stop_term(term));
  if (entry.doc_count == 0) return;
  if (term_count_ == INT32_MAX) {
    throw Error(Error::Kind::LimitExceeded, "a segment cannot hold 2^31 distinct terms",
                "Raise the index's target_segment_count.");
  }
  dictionary_.add(term, entry);
  ++term_count_;
}

TermFieldTop TermFieldWriter::finish() {
  top_.dictionary = dictionary_.finish();
  top_.nulls = nulls_.finish_list();
  if (top_.detail != PostingDetail::Docs) {
    top_.norms = write_paged_array(*streams_->pages, streams_->general, norms_, kPageBytes);
    top_.docs_with_tokens = norms_.size() - std::count(norms_.begin(), norms_.end(), 0);
    top_.tokens = postings_.total_frequency();
  }
  return std::move(top_);
}

}  // namespace winnow
