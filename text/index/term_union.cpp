#include "text/index/term_union.hpp"

#include <algorithm>

#include "text/index/block_cursor.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxCursors = 32;

class TermUnion final : public DocSet {
 public:
  TermUnion(std::vector<std::unique_ptr<BlockCursor>> cursors, std::vector<uint64_t> bits,
            uint64_t postings)
      : cursors_(std::move(cursors)), bits_(std::move(bits)), postings_(postings) {}

  void restrict(Window& window) override {
    Window any;
    any.clear(window.start);
    if (!bits_.empty()) std::copy_n(&bits_[window.start / 64], kWindowWords, any.words.begin());
    for (const auto& cursor : cursors_) cursor->add_to(any);
    window.intersect(any);
  }

  bool contains(DocId doc) override {
    if (!bits_.empty() && (bits_[doc / 64] >> doc % 64 & 1) != 0) return true;
    return std::any_of(cursors_.begin(), cursors_.end(),
                       [doc](const auto& cursor) { return cursor->contains(doc); });
  }

  DocId next_candidate(DocId from) override {
    if (!bits_.empty()) return from;
    DocId next = kNoDoc;
    for (const auto& cursor : cursors_) {
      next = std::min(next, cursor->next_candidate(from));
      if (window_start(next) <= from) return from;  // no window can be skipped
    }
    return next;
  }

  uint64_t cost() const override { return postings_; }

 private:
  std::vector<std::unique_ptr<BlockCursor>> cursors_;
  std::vector<uint64_t> bits_;
  uint64_t postings_;
};

}  // namespace

TermUnionBuilder::TermUnionBuilder() = default;
TermUnionBuilder::~TermUnionBuilder() = default;

void TermUnionBuilder::add(TermField field, const TermEntry& entry) {
  postings_ += entry.doc_count;
  if (cursors_.size() < kMaxCursors) {
    cursors_.push_back(std::make_unique<BlockCursor>(field, entry));
    return;
  }

  bits_.resize(bitmap_bytes(field.top().doc_count) / sizeof(uint64_t));
  BlockCursor cursor(field, entry);
  for (DocId from = 0; cursor.seek(from); from = cursor.block_end()) {
    check_interrupts();
    for (const DocId doc : cursor.docs()) bits_[doc / 64] |= uint64_t{1} << doc % 64;
  }
}

size_t TermUnionBuilder::memory_used() const {
  size_t bytes = bits_.size() * sizeof(uint64_t);
  for (const auto& cursor : cursors_) bytes += BlockCursor::memory_for(cursor->doc_count());
  return bytes;
}

DocSetPtr TermUnionBuilder::finish() {
  if (cursors_.empty()) return nullptr;
  return std::make_unique<TermUnion>(std::move(cursors_), std::move(bits_), postings_);
}

}  // namespace winnow
