// The docs that have the required clauses made so far, to which later scorers may keep.
//
// In "segfault l*" the prefix has a million postings, of which a few hundred matter.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "text/query/search_memory.hpp"
#include "text/search/scorer.hpp"

namespace winnow {

class RequiredDocs {
 public:
  // The scorer must last for as long as list() is called.
  void add(Scorer& required) { unread_.push_back(&required); }

  // Ascending. None where they would be too many to gain from.
  std::optional<std::span<const DocId>> list(DocId doc_count, SpareMemory& memory);

  // After a list().
  bool contains(DocId doc) const { return (bits_[doc / 64] >> doc % 64 & 1) != 0; }

 private:
  void keep_matches_of(Scorer& scorer);

  std::vector<Scorer*> unread_;
  std::vector<DocId> docs_;
  std::vector<uint64_t> bits_;  // empty until there is a list
};

}  // namespace winnow
