// Streams the matches a window at a time.
#include "executor/search/hit_stream.hpp"

namespace winnow {
namespace {

class UnorderedStream final : public HitStream {
 public:
  explicit UnorderedStream(const Search& search) : search_(search) {}

  const FoundDoc* next() override {
    while (bits_ == 0) {
      if (next_word_ == kWindowWords && !next_window()) return nullptr;
      bits_ = window_.words[next_word_++];
    }
    hit_.doc = window_.start + (next_word_ - 1) * 64 + static_cast<DocId>(__builtin_ctzll(bits_));
    hit_.tid = directory_->tid(hit_.doc);
    bits_ &= bits_ - 1;
    return &hit_;
  }

 private:
  bool next_window() {
    check_interrupts();
    while (docs_ || next_segment()) {
      const DocId doc_count = search_.segments[hit_.segment].doc_count();
      const DocId doc = next_doc_ < doc_count ? docs_->next_candidate(next_doc_) : kNoDoc;
      if (doc < doc_count) {
        window_.fill(window_start(doc), doc_count);
        docs_->restrict(window_);
        next_doc_ = window_.start + kWindowDocs;
        next_word_ = 0;
        return true;
      }
      docs_.reset();
      directory_.reset();
      if (search_.score != nullptr) search_.score->release();
    }
    return false;
  }

  bool next_segment() {
    while (!docs_ && next_segment_ < search_.segments.size()) {
      hit_.segment = next_segment_++;
      docs_ = search_.matches(hit_.segment);
      ++(docs_ ? search_.counters.segments_searched : search_.counters.segments_skipped);
    }
    if (!docs_) return false;
    directory_.emplace(search_.segments[hit_.segment].directory());
    next_doc_ = 0;
    return true;
  }

  Search search_;
  uint32_t next_segment_ = 0;
  DocSetPtr docs_;
  std::optional<PageDirectory> directory_;
  DocId next_doc_ = 0;
  Window window_;
  uint32_t next_word_ = kWindowWords;
  uint64_t bits_ = 0;
  FoundDoc hit_;
};

}  // namespace

std::unique_ptr<HitStream> unordered_hits(const Search& search) {
  return std::make_unique<UnorderedStream>(search);
}

}  // namespace winnow
