// A set of docs in memory, such as a segment's deleted ones.
#pragma once

#include <vector>

#include "columnar/doc_set.hpp"
#include "columnar/page.hpp"

namespace winnow {

// A sorted list while it is sparse, and then a bit for each doc up to the last.
class DocBitmap {
 public:
  void add(DocId doc);

  bool contains(DocId doc) const;
  uint32_t cardinality() const { return cardinality_; }
  size_t memory_used() const;

  // Moves `window` to `start` and sets the bits of exactly the members.
  void read(DocId start, Window& window) const;

  // In Roaring's portable format.
  std::vector<uint8_t> serialize() const;

  // Throws IndexCorrupted unless the bytes are a well-formed set of docs below `doc_count`.
  static DocBitmap deserialize(Bytes bytes, DocId doc_count = kNoDoc);

 private:
  void set_bit(DocId doc);

  // One of these is empty.
  std::vector<DocId> list_;
  std::vector<uint64_t> words_;  // whole windows
  uint32_t cardinality_ = 0;
};

// Never null. The bitmap must outlive the set, unchanged.
DocSetPtr docs_not_in(const DocBitmap& bitmap);

}  // namespace winnow
