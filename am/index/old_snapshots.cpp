#include "am/index/old_snapshots.hpp"

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/guc.h"
}

namespace winnow {

bool old_snapshot_threshold_is_on() {
  // Only a restart changes it. Looking up a name that may be missing raises no error.
  static const bool on = [] {
    const char* minutes = GetConfigOption("old_snapshot_threshold", true, false);
    return minutes != nullptr && strcmp(minutes, "-1") != 0;
  }();
  return on;
}

void refuse_old_snapshot_threshold() {
  if (!old_snapshot_threshold_is_on()) return;
  WINNOW_RAISE(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
               errmsg("winnow indexes cannot be used while \"old_snapshot_threshold\" is enabled"),
               errhint("Set \"old_snapshot_threshold\" to -1 and restart the server."));
}

}  // namespace winnow
