#include "columnar/doc_set.hpp"

#include <algorithm>

#include "columnar/error.hpp"
#include "columnar/simd/kernels.hpp"

namespace winnow {

void Window::fill(DocId new_start, DocId doc_count) {
  start = new_start;
  words.fill(UINT64_MAX);
  if (doc_count >= start + kWindowDocs) return;
  const uint32_t docs = doc_count > start ? doc_count - start : 0;
  std::fill(words.begin() + docs / 64, words.end(), 0);
  words[docs / 64] = (uint64_t{1} << (docs % 64)) - 1;
}

bool Window::empty() const { return bitset_kernels().is_empty(words.data()); }

uint32_t Window::count() const {
  return static_cast<uint32_t>(
      count_bits(reinterpret_cast<const uint8_t*>(words.data()), kWindowWords));
}

void Window::intersect(const Window& other) {
  bitset_kernels().intersect(words.data(), other.words.data());
}

void Window::subtract(const Window& other) {
  bitset_kernels().subtract(words.data(), other.words.data());
}

uint32_t Window::to_docs(DocId* out) const {
  return bitset_kernels().to_docs(words.data(), start, out);
}

uint64_t count_bits(const uint8_t* words, size_t word_count) {
  return bitset_kernels().count_bits(words, word_count);
}

void DocList::intersect(DocSet& set) {
  if (size == 0) return;
  std::array<bool, kCapacity> is_member;
  std::fill_n(is_member.begin(), size, false);
  set.mark_members(docs(), is_member.data());
  uint32_t kept = 0;
  for (uint32_t i = 0, count = size; i < count; ++i) {
    ids[kept] = ids[i];
    kept += is_member[i] ? 1 : 0;
  }
  size = kept;
}

void DocSet::mark_members(std::span<const DocId> docs, bool* flags) {
  constexpr size_t kFewestForWindow = 16;
  for_each_run(docs, [&](std::span<const DocId> run) {
    if (run.size() < kFewestForWindow) {
      for (const DocId doc : run) *flags++ |= contains(doc);
      return;
    }
    Window window;
    window.assign(run);
    restrict(window);
    for (const DocId doc : run) *flags++ |= window.test(doc);
  });
}

DocId DocSet::list(DocId /*begin*/, DocId /*end*/, DocList& /*out*/) {
  throw Error(Error::Kind::Internal, "only a sparse set can list its docs");
}

uint64_t DocSet::count(DocId doc_count) {
  uint64_t count = 0;
  if (is_sparse()) {
    for_each_list(*this, doc_count, [&](const DocList& list) { count += list.size; });
  } else {
    for_each_window(*this, doc_count, [&](const Window& window) { count += window.count(); });
  }
  return count;
}

}  // namespace winnow
