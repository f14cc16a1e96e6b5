// Lets a reader on a standby start again when replay has reused the pages of its segments.
//
// Any later list of segments has all the rows that the reader's MVCC snapshot sees, under the same
// TIDs. See "Standbys" in am/README.md.
#pragma once

#include "am/pg/recoverable_error.hpp"
#include "am/storage/stored_file.hpp"

namespace winnow {

// Whether pages can be reused under this transaction's readers.
bool reads_on_standby();

// One for each reader.
class StandbyRetries {
 public:
  // False if `read` met a reused page. The caller then drops its IndexSnapshot, and all that it
  // took from it, and makes the next with pages_to_copy().
  template <class Read>
  bool attempt(Read&& read) {
    const std::optional<BlockReused> reused = catch_recoverable<BlockReused>(read);
    if (reused) note(*reused);
    return !reused;
  }

  // For a `read` that makes its own IndexSnapshot.
  template <class Read>
  void repeat(Read&& read) {
    while (!attempt(read)) {
    }
  }

  bool has_retried() const { return pages_to_copy_ != 0; }

  // Twice the largest file that was lost so far, so that the retries soon come to an end.
  uint32_t pages_to_copy() const { return pages_to_copy_; }

 private:
  void note(const BlockReused& reused);

  uint32_t pages_to_copy_ = 0;
};

}  // namespace winnow
