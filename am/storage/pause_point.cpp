#include "am/storage/pause_point.hpp"

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/xlog.h"
#include "common/hashfn.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"
}

namespace winnow {
namespace {
bool enabled = false;
}

void pause_point(const char* name) {
  if (!enabled) return;
  pg_call([&] {
    if (!RecoveryInProgress()) XLogFlush(XactLastRecEnd);
    const uint32 hash =
        hash_bytes(reinterpret_cast<const unsigned char*>(name), static_cast<int>(strlen(name)));
    const Datum key = Int64GetDatum(static_cast<int32>(hash));
    DirectFunctionCall1(pg_advisory_lock_shared_int8, key);
    DirectFunctionCall1(pg_advisory_unlock_shared_int8, key);
  });
}

void register_pause_points() {
  DefineCustomBoolVariable("winnow.pause_points",
                           "Lets advisory locks stop index maintenance at set points, for tests.",
                           nullptr, &enabled, false, PGC_SUSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE,
                           nullptr, nullptr, nullptr);
}

}  // namespace winnow
