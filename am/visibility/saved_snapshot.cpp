#include "am/visibility/saved_snapshot.hpp"

#include <algorithm>

#include "am/pg/versions.hpp"
#include "am/table/routine.hpp"

extern "C" {
#include "access/tableam.h"
#include "access/xact.h"
#include "utils/rel.h"
}

namespace winnow {

// A subtransaction commits with its parent, so only a standby's are listed: it has all ids there.
SavedSnapshot::SavedSnapshot(Relation table, Snapshot snapshot)
    : table_file_(WINNOW_RELATION_FILE(table)),
      has_written_(TransactionIdIsValid(GetTopTransactionIdIfAny())),
      xmax_(snapshot->xmax) {
  if (snapshot->takenDuringRecovery) {
    running_.assign(snapshot->subxip, snapshot->subxip + snapshot->subxcnt);
  } else {
    running_.assign(snapshot->xip, snapshot->xip + snapshot->xcnt);
  }
  std::sort(running_.begin(), running_.end());
}

// Wraparound can only make an ancient snapshot look new, which empties a cache and no more.
bool SavedSnapshot::includes(const SavedSnapshot& earlier) const {
  const auto was_unfinished = [&](TransactionId xid) {
    return TransactionIdFollowsOrEquals(xid, earlier.xmax_) ||
           std::binary_search(earlier.running_.begin(), earlier.running_.end(), xid);
  };
  return table_file_ == earlier.table_file_ && TransactionIdFollowsOrEquals(xmax_, earlier.xmax_) &&
         std::all_of(running_.begin(), running_.end(), was_unfinished);
}

// A snapshot does not list its own transaction, and sees more of that with each command.
bool SavedSnapshot::equals(const SavedSnapshot& other) const {
  return !has_written_ && !other.has_written_ && table_file_ == other.table_file_ &&
         xmax_ == other.xmax_ && running_ == other.running_;
}

// A serializable reader finds its conflicts in the rows' headers, so it has to read them.
std::shared_ptr<const SavedSnapshot> LazySnapshot::make() const {
  const bool has_heap_pages =
      table_->rd_tableam == GetHeapamTableAmRoutine() || is_columnar(table_);
  if (!has_heap_pages || mvcc_->snapshot_type != SNAPSHOT_MVCC || IsolationIsSerializable()) {
    return nullptr;
  }
  return std::make_shared<const SavedSnapshot>(table_, mvcc_);
}

}  // namespace winnow
