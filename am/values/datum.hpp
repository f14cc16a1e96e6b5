// Views of the contents of text and array Datums.
#pragma once

#include <span>
#include <string_view>

#include "am/pg/boundary.hpp"

namespace winnow {

// A toasted value is expanded in the current memory context.
std::string_view text_bytes(Datum value);

// An array of any shape as a flat list, in the current memory context.
struct ArrayElements {
  static ArrayElements of(Datum array);

  bool empty() const { return values.empty() && !has_null; }

  Oid type;
  std::span<const Datum> values;  // those that are not NULL
  bool has_null;
};

}  // namespace winnow
