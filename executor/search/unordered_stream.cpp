// Streams the matches a window at a time.
#include "am/scan/match_stream.hpp"
#include "executor/search/hit_stream.hpp"

namespace winnow {
namespace {

class UnorderedStream final : public HitStream {
 public:
  explicit UnorderedStream(const Search& search)
      : search_(search),
        matches_(search.segments, [this](uint32_t segment) { return open(segment); }) {}

  const FoundDoc* next() override {
    const MatchStream::Match* match = matches_.next();
    if (match == nullptr) return nullptr;
    hit_ = {.segment = match->segment, .doc = match->doc, .tid = match->tid};
    return &hit_;
  }

 private:
  DocSetPtr open(uint32_t segment) {
    if (search_.score != nullptr) search_.score->release();
    DocSetPtr docs = search_.matches(segment);
    ++(docs ? search_.counters.segments_searched : search_.counters.segments_skipped);
    return docs;
  }

  Search search_;
  MatchStream matches_;
  FoundDoc hit_;
};

}  // namespace

std::unique_ptr<HitStream> unordered_hits(const Search& search) {
  return std::make_unique<UnorderedStream>(search);
}

}  // namespace winnow
