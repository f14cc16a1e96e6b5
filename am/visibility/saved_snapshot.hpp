// Which transactions a snapshot saw as finished, kept so that a later snapshot can be compared.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/relcache.h"
#include "utils/snapshot.h"
}

namespace winnow {

class SavedSnapshot {
 public:
  SavedSnapshot(Relation table, Snapshot snapshot);

  // Whether it is of the same file, and sees as finished every transaction that `earlier` did. Here
  // the cursor's does not include the count's, and must not be told that the rows are dead:
  //
  //     DECLARE c CURSOR FOR ...;  -- then another session commits a DELETE
  //     SELECT count(*) ...;
  //     FETCH c;
  bool includes(const SavedSnapshot& earlier) const;

  // Whether both are sure to see the same rows.
  bool equals(const SavedSnapshot& other) const;

 private:
  std::pair<Oid, Oid> table_file_;
  bool has_written_;
  TransactionId xmax_;
  std::vector<TransactionId> running_;  // sorted as numbers
};

// A scan's snapshot, saved on first use, since most scans never need that.
class LazySnapshot {
 public:
  LazySnapshot(Relation table, Snapshot snapshot) : table_(table), mvcc_(snapshot) {}

  Relation table() const { return table_; }
  Snapshot mvcc() const { return mvcc_; }

  // Null if the visibility of the table's rows may be neither cached nor taken from the cache.
  const std::shared_ptr<const SavedSnapshot>& get() {
    if (!saved_) saved_ = make();
    return *saved_;
  }

 private:
  std::shared_ptr<const SavedSnapshot> make() const;

  Relation table_;
  Snapshot mvcc_;
  std::optional<std::shared_ptr<const SavedSnapshot>> saved_;
};

}  // namespace winnow
