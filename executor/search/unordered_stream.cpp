// Streams the matches a window at a time.
#include "am/scan/match_stream.hpp"
#include "executor/search/hit_stream.hpp"

namespace winnow {
namespace {

class UnorderedStream final : public HitStream {
 public:
  explicit UnorderedStream(const Search& search)
      : search_(search),
        matches_(search.matches.segments, [this](uint32_t segment) { return open(segment); }) {}

  const FoundDoc* next() override {
    if (unread_.empty()) unread_ = matches_.next_batch();
    if (unread_.empty()) return nullptr;
    const MatchStream::Match& match = unread_.front();
    unread_ = unread_.subspan(1);
    hit_.segment = match.segment;
    hit_.doc = match.doc;
    hit_.tid = match.tid;
    return &hit_;
  }

 private:
  DocSetPtr open(uint32_t segment) {
    if (search_.score != nullptr) search_.score->release();
    DocSetPtr docs = search_.matches.docs(segment);
    ++(docs ? search_.counters.segments_searched : search_.counters.segments_skipped);
    return docs;
  }

  Search search_;
  MatchStream matches_;
  std::span<const MatchStream::Match> unread_;
  FoundDoc hit_;
};

}  // namespace

std::unique_ptr<HitStream> unordered_hits(const Search& search) {
  return std::make_unique<UnorderedStream>(search);
}

}  // namespace winnow
