// Conditions on a conversion of a column, such as `posted::date >= $1` or `state::text = $1`.
//
// The condition is translated as if a column stored the converted values, and its filter is then
// taken back through each function. No function ever sees a row's value.
#pragma once

#include <array>

#include "am/values/condition.hpp"

extern "C" {
#include "utils/fmgroids.h"
}

namespace winnow {

// A built-in function of a time that never decreases while its time zone's offset stays the same,
// or enum_out, which stands for the cast to text.
struct ConversionFunction {
  static constexpr int kSessionZone = -1;

  // Null for any other function.
  static const ConversionFunction* find(Oid function);

  Oid oid;
  int arity;
  int input;  // which argument is converted

  // If it takes a time zone, the function that moves the input by that zone's offset.
  Oid shift = InvalidOid;
  int zone = kSessionZone;  // or the argument that names it

  bool extracts_field = false;  // so it qualifies only if the first argument is 'year'
};

struct Conversion {
  const ConversionFunction* function;
  std::array<NullableDatum, 3> arguments;  // but for the input
};

// As ConditionTranslator::translate(), and always exact. The outermost conversion is first.
Filter translate_converted(const IndexColumn& column, std::span<const Conversion> conversions,
                           Condition condition, Wanted wanted);

}  // namespace winnow
