// A numeric as bytes that sort as the numbers do. Equal numbers give equal bytes, whatever their
// scale.
#pragma once

#include <string>
#include <string_view>

#include "am/pg/boundary.hpp"

namespace winnow {

// Both allocate in the current memory context.
void append_numeric_key(Datum numeric, std::string& out);

// The number has the scale of `typmod`, or without one the least scale that holds it.
Datum numeric_from_key(std::string_view key, int32 typmod);

}  // namespace winnow
