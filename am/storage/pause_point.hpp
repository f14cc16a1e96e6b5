// Places where a test can hold a backend still, so that it decides a race or where a crash falls.
#pragma once

namespace winnow {

// With winnow.pause_points on, flushes WAL and waits while another session holds
// pg_advisory_lock(hashtext(name)). The caller holds no buffer lock.
void pause_point(const char* name);

void register_pause_points();

}  // namespace winnow
