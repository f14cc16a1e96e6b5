#include "am/scan/match_stream.hpp"

namespace winnow {

std::span<ItemPointerData> MatchStream::next_batch() {
  batch_.clear();
  while (batch_.empty()) {
    check_interrupts();
    if (next_doc_ < doc_count_) {
      read_window();
    } else if (!open_next_segment()) {
      break;
    }
  }
  return batch_;
}

bool MatchStream::open_next_segment() {
  docs_.reset();
  directory_.reset();
  if (next_segment_ == segments_.size()) return false;

  const Segment& segment = segments_[next_segment_++];
  docs_ = matching_docs(segment, filter_);
  directory_.emplace(segment.directory());
  doc_count_ = segment.doc_count();
  next_doc_ = docs_ ? docs_->next_candidate(0) : kNoDoc;
  return true;
}

void MatchStream::read_window() {
  Window window;
  window.fill(window_start(next_doc_), doc_count_);
  docs_->restrict(window);
  if (visible_ != nullptr) visible_->remove_invisible(next_segment_ - 1, window);

  window.for_each([&](DocId doc) {
    const Tid tid = directory_->tid(doc);
    ItemPointerData& pointer = batch_.emplace_back();
    ItemPointerSet(&pointer, tid.block(), tid.offset());
  });

  const DocId next_window = window.start + kWindowDocs;
  next_doc_ = next_window < doc_count_ ? docs_->next_candidate(next_window) : kNoDoc;
}

}  // namespace winnow
