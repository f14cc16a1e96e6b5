// The posting lists of a phrase's terms, moved together.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "text/index/block_cursor.hpp"
#include "text/query/query.hpp"

namespace winnow {

class PhraseCursor {
 public:
  // Nothing if the field lacks one of the terms. The query must outlive the cursor.
  static std::optional<PhraseCursor> open(TermField field, const Query& phrase);

  // Gives a phrase that ends in a prefix its last term, in place of the one before.
  void complete_with(std::shared_ptr<BlockCursor> last) { cursors_.back() = std::move(last); }

  // The rarest first, but a completion last.
  std::span<const std::shared_ptr<BlockCursor>> terms() const { return cursors_; }

  // Moves to `doc` and returns the least frequency of any term in it, which bounds the phrase's.
  // No position is read.
  uint32_t find(DocId doc) { return find(doc, BlockCursor::kAbsent, BlockCursor::kAbsent); }

  // The same where the first two terms may be on it already, at these indexes.
  uint32_t find(DocId doc, uint32_t first_index, uint32_t second_index);

  // These follow a find() that did not return 0.
  uint8_t norm(DocId doc) { return cursors_[0]->norm(indexes_[0], doc); }
  uint32_t frequency();
  bool matches();

 private:
  void read_positions();

  const Query* phrase_ = nullptr;
  std::vector<std::shared_ptr<BlockCursor>> cursors_;
  std::vector<uint32_t> indexes_;     // of the doc in each cursor's block
  std::vector<size_t> word_numbers_;  // of each cursor's term in the phrase
  std::vector<std::span<const uint32_t>> positions_;
};

// The docs with the phrase or, in a field without positions, with all its terms. Null for none.
DocSetPtr phrase_docs(TermField field, const Query& phrase);

}  // namespace winnow
