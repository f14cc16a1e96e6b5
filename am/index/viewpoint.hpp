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

class Viewpoint {
 public:
  Viewpoint(Relation table, Snapshot snapshot);

  // Whether it is of the same file, and sees as finished every transaction that `earlier` did.
  bool includes(const Viewpoint& earlier) const;

  // Whether both are sure to see the same rows.
  bool equals(const Viewpoint& other) const;

 private:
  std::pair<Oid, Oid> table_file_;
  bool has_written_;
  TransactionId xmax_;
  std::vector<TransactionId> running_;  // sorted as numbers
};

// A scan's viewpoint, which most scans never need.
class LazyViewpoint {
 public:
  LazyViewpoint(Relation table, Snapshot snapshot) : table_(table), snapshot_(snapshot) {}

  Relation table() const { return table_; }
  Snapshot snapshot() const { return snapshot_; }

  // Null if verdicts on the table's rows may be neither kept nor used.
  const std::shared_ptr<const Viewpoint>& get() {
    if (!viewpoint_) viewpoint_ = make();
    return *viewpoint_;
  }

 private:
  std::shared_ptr<const Viewpoint> make() const;

  Relation table_;
  Snapshot snapshot_;
  std::optional<std::shared_ptr<const Viewpoint>> viewpoint_;
};

}  // namespace winnow
