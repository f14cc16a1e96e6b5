// Decides which docs an MVCC snapshot sees, visiting only table pages that are not all-visible.
#pragma once

#include <memory>

#include "am/index/snapshot.hpp"

extern "C" {
#include "utils/snapshot.h"
}

namespace winnow {

// An IndexSnapshot with a copy of the visibility map that agrees with it; the rules for its life
// are the same. `segment` is a position in index().segments(). Docs that a segment lists as deleted
// are the caller's to leave out, as matching_docs() does.
//
// It takes no predicate lock for the pages that it skips: under SERIALIZABLE, lock the table.
class VisibleDocs {
 public:
  VisibleDocs(Relation table, Relation index, Snapshot snapshot, uint32_t pages_to_copy = 0);
  ~VisibleDocs();

  const IndexSnapshot& index() const;

  // If so, no doc of the segment needs a check, and stored counts are exact.
  bool all_visible(size_t segment) const;

  // Whether earlier statements have found every doc of the segment dead.
  bool all_dead(size_t segment);

  // The docs that need the table and some others, for a count that takes a stored total and
  // subtracts the invisible matches among them. Its next_candidate() skips the all-visible
  // stretches.
  DocSetPtr not_all_visible_docs(size_t segment);

  // Clears the bits of docs that earlier statements found dead, to spare them a filter. False if it
  // knows of none.
  bool remove_known_dead(size_t segment, Window& window);

  // Clears the bits of the docs that the snapshot does not see.
  void remove_invisible(size_t segment, Window& window);

  bool is_visible(size_t segment, DocId doc);

  // How many docs have been looked up in the table since the last call.
  uint64_t take_heap_fetches();

  // As IndexSnapshot's, and the table's page too.
  void release_idle_pages();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace winnow
