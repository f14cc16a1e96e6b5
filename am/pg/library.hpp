// The name by which functions and workers load this library.
#pragma once

namespace winnow {

inline constexpr const char* kLibraryName = "$libdir/pg_winnow";

}  // namespace winnow
