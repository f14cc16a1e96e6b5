// Keeps the index out of use under old_snapshot_threshold, a setting of PostgreSQL 15 and 16.
//
// It lets VACUUM remove rows that a snapshot still sees, and mark pages all-visible that are not.
// Scans and counts rely on neither happening.
#pragma once

namespace winnow {

bool old_snapshot_threshold_is_on();

// Raises feature_not_supported if it is on.
void refuse_old_snapshot_threshold();

}  // namespace winnow
