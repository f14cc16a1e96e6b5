#include "am/index/locks.hpp"

extern "C" {
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "utils/wait_event.h"
}

namespace winnow {

template <LockName kName>
MaintenanceLock<kName>::MaintenanceLock(Relation index) : index_(index) {
  pg_call([&] { LockPage(index, static_cast<BlockNumber>(kName), ExclusiveLock); });
}

template <LockName kName>
MaintenanceLock<kName>::MaintenanceLock(Relation index, NoWait)
    : index_(index), held_(pg_call([&] {
        return ConditionalLockPage(index, static_cast<BlockNumber>(kName), ExclusiveLock);
      })) {}

template <LockName kName>
MaintenanceLock<kName>::~MaintenanceLock() {
  if (held_ && may_release_resources()) {
    UnlockPage(index_, static_cast<BlockNumber>(kName), ExclusiveLock);
  }
}

template class MaintenanceLock<LockName::Seal>;
template class MaintenanceLock<LockName::Merge>;
template class MaintenanceLock<LockName::Readers>;

void nap() {
  pg_call([] {
    (void)WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, 10,
                    PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
  });
}

}  // namespace winnow
