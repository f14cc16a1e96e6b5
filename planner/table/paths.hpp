// Offers the columnar scan, and charges PostgreSQL's own scans of a columnar table for decoding.
#pragma once

namespace winnow {

// Call it before the hooks that add other paths, so that those compete with the true costs.
void register_columnar_paths();

}  // namespace winnow
