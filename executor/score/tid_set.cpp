#include "executor/score/tid_set.hpp"

#include <algorithm>

namespace winnow {

class TidSet::Docs final : public DocSet {
 public:
  Docs(const TidSet& set, const Segment& segment)
      : words_(set.words_), segment_(&segment), directory_(segment.directory()) {}

  void restrict(Window& window) override {
    window.for_each([&](DocId doc) {
      if (!contains(doc)) window.reset(doc);
    });
  }

  bool contains(DocId doc) override {
    const uint64_t tid = directory_.tid(doc).value();
    if (tid / 64 != sought_ / 64) found_ = first_from(sought_ = tid);
    return found_ != words_.end() && found_->first / 64 == tid / 64 &&
           ((found_->bits >> (tid % 64)) & 1) != 0 &&
           (segment_->deleted() == nullptr || !segment_->deleted()->contains(doc));
  }

  DocId next_candidate(DocId from) override {
    if (from >= segment_->doc_count()) return kNoDoc;
    const auto next = first_from(directory_.tid(from).value());
    if (next == words_.end()) return kNoDoc;
    return std::max(from, directory_.first_doc_from(Tid(next->first).block()));
  }

  uint64_t cost() const override { return kNoDoc; }

 private:
  using Position = std::span<const Word>::iterator;

  Position first_from(uint64_t tid) const {
    return std::ranges::lower_bound(words_, tid / 64 * 64, {}, &Word::first);
  }

  std::span<const Word> words_;
  const Segment* segment_;
  PageDirectory directory_;
  uint64_t sought_ = UINT64_MAX;
  Position found_;
};

// Rows that come out of order are tidied whenever they have doubled the set.
void TidSet::add(Tid tid) {
  constexpr size_t kFewestToSort = 4096;
  const uint64_t first = tid.value() / 64 * 64;
  if (words_.empty() || words_.back().first != first) {
    if (words_.size() > 2 * sorted_ + kFewestToSort) finish();
    words_.push_back({first, 0});
  }
  words_.back().bits |= uint64_t{1} << (tid.value() % 64);
}

void TidSet::finish() {
  std::ranges::sort(words_, {}, &Word::first);
  sorted_ = 0;
  for (const Word word : words_) {
    if (sorted_ > 0 && words_[sorted_ - 1].first == word.first) {
      words_[sorted_ - 1].bits |= word.bits;
    } else {
      words_[sorted_++] = word;
    }
  }
  words_.resize(sorted_);
}

DocSetPtr TidSet::docs_in(const Segment& segment) const {
  return std::make_unique<Docs>(*this, segment);
}

}  // namespace winnow
