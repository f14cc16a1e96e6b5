// The docs that have any of some terms, however many terms there are.
#pragma once

#include <memory>
#include <vector>

#include "text/index/term_field.hpp"

namespace winnow {

class BlockCursor;

// A few terms keep a cursor each. Past that, lists are read at once into a bit a doc.
class TermUnionBuilder {
 public:
  TermUnionBuilder();
  ~TermUnionBuilder();

  // The fields may differ, within one segment.
  void add(TermField field, const TermEntry& entry);

  size_t memory_used() const;

  // Null if no term was added.
  DocSetPtr finish();

 private:
  std::vector<std::unique_ptr<BlockCursor>> cursors_;
  std::vector<uint64_t> bits_;
  uint64_t postings_ = 0;
  DocId doc_count_ = 0;
};

}  // namespace winnow
