// Sets of documents, evaluated a window at a time, or a list at a time where they are sparse.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "columnar/interrupts.hpp"

namespace winnow {

// A row's number within its segment, in TID order. It stays a plain integer because vector kernels
// work on arrays of it.
using DocId = uint32_t;
inline constexpr DocId kNoDoc = 0x7FFFFFFF;

inline constexpr uint32_t kWindowDocs = 4096;
inline constexpr uint32_t kWindowWords = kWindowDocs / 64;

constexpr DocId window_start(DocId doc) { return doc & ~(kWindowDocs - 1); }

// A bit for each of the docs [start, start + kWindowDocs). `start` is a multiple of kWindowDocs.
struct Window {
  alignas(32) std::array<uint64_t, kWindowWords> words;
  DocId start;

  // Moves to `new_start` and sets the bit of every doc below `doc_count`.
  void fill(DocId new_start, DocId doc_count);
  // Moves to `new_start` and clears every bit.
  void clear(DocId new_start) {
    start = new_start;
    words.fill(0);
  }
  // Moves to the window of `docs`, of which there is at least one, and sets just their bits.
  void assign(std::span<const DocId> docs) {
    clear(window_start(docs.front()));
    for (const DocId doc : docs) set(doc);
  }

  bool test(DocId doc) const { return ((words[word_of(doc)] >> (doc % 64)) & 1) != 0; }
  void set(DocId doc) { words[word_of(doc)] |= uint64_t{1} << (doc % 64); }
  void reset(DocId doc) { words[word_of(doc)] &= ~(uint64_t{1} << (doc % 64)); }

  bool empty() const;
  uint32_t count() const;
  void intersect(const Window& other);
  void subtract(const Window& other);

  // Writes the docs in ascending order and returns their number. However few they are, `out` must
  // have room for kWindowDocs.
  uint32_t to_docs(DocId* out) const;

  // Calls visit(doc) in ascending order. It may reset the doc that it is given.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (uint32_t w = 0; w < kWindowWords; ++w) {
      for (uint64_t bits = words[w]; bits != 0; bits &= bits - 1) {
        visit(start + w * 64 + static_cast<uint32_t>(__builtin_ctzll(bits)));
      }
    }
  }

 private:
  static uint32_t word_of(DocId doc) { return (doc / 64) % kWindowWords; }
};

// The number of bits set in `word_count` 64-bit words, which need not be aligned.
uint64_t count_bits(const uint8_t* words, size_t word_count);

// Calls visit(run) with those of the ascending `docs` that lie in one window, for each that has
// any.
template <class Visit>
void for_each_run(std::span<const DocId> docs, Visit&& visit) {
  for (size_t first = 0, next = 0; first < docs.size(); first = next) {
    const DocId end = window_start(docs[first]) + kWindowDocs;
    while (next < docs.size() && docs[next] < end) ++next;
    visit(docs.subspan(first, next - first));
  }
}

class DocSet;

// Ascending docs, of any number of windows.
struct DocList {
  static constexpr uint32_t kCapacity = kWindowDocs;

  std::span<const DocId> docs() const { return {ids.data(), size}; }

  void intersect(DocSet& set);

  uint32_t size = 0;
  std::array<DocId, kCapacity> ids;
};

// Calls may come in any order of docs; ascending order is the fastest.
class DocSet {
 public:
  DocSet() = default;
  DocSet(const DocSet&) = delete;
  DocSet& operator=(const DocSet&) = delete;
  virtual ~DocSet() = default;

  // Clears the bits of the docs that are not in the set. It does less work the fewer are set.
  virtual void restrict(Window& window) = 0;

  virtual bool contains(DocId doc) = 0;

  // Sets the flag of each of the ascending `docs` that is in the set, and leaves the other flags.
  virtual void mark_members(std::span<const DocId> docs, bool* flags);

  // Whether it has list(), whose cost follows the members and not the windows.
  virtual bool is_sparse() const { return false; }

  // Replaces `out` with the members in [begin, result), where begin < result <= end.
  virtual DocId list(DocId begin, DocId end, DocList& out);

  // The number of members in a segment of `doc_count` docs.
  virtual uint64_t count(DocId doc_count);

  // No member lies in [from, result). The result is at least `from`, need not be a member, and is
  // kNoDoc or past the segment's last doc when none is left.
  virtual DocId next_candidate(DocId from) { return from; }

  // The relative cost of `restrict` on a full window, by which an intersection orders its members:
  // the number of docs for postings, more than the segment has for sets that test each doc.
  virtual uint64_t cost() const = 0;
};

using DocSetPtr = std::unique_ptr<DocSet>;

// Calls visit(window) for each window with a member, in ascending order.
template <class Visit>
void for_each_window(DocSet& set, DocId doc_count, Visit&& visit) {
  Window window;
  for (DocId doc = set.next_candidate(0); doc < doc_count;) {
    check_interrupts();
    window.fill(window_start(doc), doc_count);
    set.restrict(window);
    const DocId next = window.start + kWindowDocs;
    if (!window.empty()) visit(window);
    doc = next < doc_count ? set.next_candidate(next) : kNoDoc;
  }
}

// Calls visit(list) until it has had all the members of a sparse set. A list may be empty.
template <class Visit>
void for_each_list(DocSet& set, DocId doc_count, Visit&& visit) {
  DocList list;
  for (DocId from = 0; from < doc_count;) {
    check_interrupts();
    from = set.list(from, doc_count, list);
    visit(list);
  }
}

}  // namespace winnow
