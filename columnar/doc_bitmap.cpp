#include "columnar/doc_bitmap.hpp"

#include <algorithm>
#include <utility>

#include "columnar/error.hpp"
#include "columnar/roaring_format.hpp"

namespace winnow {
namespace {

// From a member in this many docs on, bits are worth their room: every query subtracts the deleted
// docs from every window. The first few members say little about the rest.
constexpr uint32_t kDenseSpacing = 512;
constexpr uint32_t kFewestDense = 64;

class DocsNotIn final : public DocSet {
 public:
  explicit DocsNotIn(const DocBitmap& bitmap) : bitmap_(&bitmap) {}

  void restrict(Window& window) override {
    Window members;
    bitmap_->read(window.start, members);
    window.subtract(members);
  }
  bool contains(DocId doc) override { return !bitmap_->contains(doc); }
  uint64_t cost() const override { return kNoDoc; }

 private:
  const DocBitmap* bitmap_;
};

}  // namespace

void DocBitmap::set_bit(DocId doc) {
  if (doc / 64 >= words_.size()) words_.resize(size_t{doc / kWindowDocs + 1} * kWindowWords);
  words_[doc / 64] |= uint64_t{1} << (doc % 64);
}

void DocBitmap::add(DocId doc) {
  if (contains(doc)) return;
  ++cardinality_;
  if (!words_.empty()) return set_bit(doc);
  list_.insert(std::upper_bound(list_.begin(), list_.end(), doc), doc);
  if (cardinality_ >= kFewestDense && cardinality_ > list_.back() / kDenseSpacing) {
    for (const DocId member : std::exchange(list_, {})) set_bit(member);
  }
}

bool DocBitmap::contains(DocId doc) const {
  if (doc / 64 < words_.size()) return ((words_[doc / 64] >> (doc % 64)) & 1) != 0;
  return std::binary_search(list_.begin(), list_.end(), doc);
}

size_t DocBitmap::memory_used() const {
  return sizeof(*this) + list_.capacity() * sizeof(DocId) + words_.capacity() * sizeof(uint64_t);
}

void DocBitmap::read(DocId start, Window& window) const {
  if (start / 64 < words_.size()) {
    window.start = start;
    std::copy_n(words_.begin() + start / 64, kWindowWords, window.words.begin());
    return;
  }
  window.clear(start);
  for (auto doc = std::lower_bound(list_.begin(), list_.end(), start);
       doc != list_.end() && *doc - start < kWindowDocs; ++doc) {
    window.set(*doc);
  }
}

std::vector<uint8_t> DocBitmap::serialize() const {
  RoaringWriter out;
  for (const DocId doc : list_) out.add(doc);
  Window window;
  for (size_t start = 0; start < words_.size() * 64; start += kWindowDocs) {
    check_interrupts();
    read(static_cast<DocId>(start), window);
    window.for_each([&](DocId doc) { out.add(doc); });
  }
  return out.finish();
}

DocBitmap DocBitmap::deserialize(Bytes bytes, DocId doc_count) {
  DocBitmap bitmap;
  read_roaring(bytes, [&](std::span<const uint32_t> docs) {
    check_interrupts();
    check_stored(docs.back() < doc_count, "a set has a doc past the end of its segment");
    for (const DocId doc : docs) bitmap.add(doc);
  });
  bitmap.words_.shrink_to_fit();
  return bitmap;
}

DocSetPtr docs_not_in(const DocBitmap& bitmap) { return std::make_unique<DocsNotIn>(bitmap); }

}  // namespace winnow
