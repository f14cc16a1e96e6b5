#include "am/index/locks.hpp"

extern "C" {
#include "storage/lmgr.h"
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

}  // namespace winnow
