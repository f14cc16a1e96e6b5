// The heavyweight locks that keep an index's maintainers apart. Take Merge before Seal.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// Each is a page lock, and shows in pg_locks with this page number.
enum class LockName : uint8_t {
  Seal = 0,     // to seal the pending list, or to publish any segment list
  Merge = 1,    // to drop or change a published segment: merges and VACUUM
  Readers = 2,  // shared by the readers that do not pin the metapage
};

struct NoWait {};

template <LockName kName>
class MaintenanceLock {
 public:
  explicit MaintenanceLock(Relation index);
  MaintenanceLock(Relation index, NoWait);
  MaintenanceLock(const MaintenanceLock&) = delete;
  MaintenanceLock& operator=(const MaintenanceLock&) = delete;
  ~MaintenanceLock();

  bool held() const { return held_; }
  Relation index() const { return index_; }

 private:
  Relation index_;
  bool held_ = true;
};

// A function that needs a lock takes it as its argument in place of the index.
using SealLock = MaintenanceLock<LockName::Seal>;
using MergeLock = MaintenanceLock<LockName::Merge>;

// Sleeps for ten milliseconds, for one who polls for what cannot be waited on.
void nap();

}  // namespace winnow
