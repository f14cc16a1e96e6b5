// Turns ICU's error codes into exceptions.
#pragma once

#include <unicode/utypes.h>

#include <string>

#include "columnar/error.hpp"

namespace winnow {

// No text makes ICU fail: only a lack of memory or a broken installation does.
inline void check_icu(UErrorCode status) {
  if (U_FAILURE(status) != 0) {
    throw Error(Error::Kind::Internal, std::string("ICU failed: ") + u_errorName(status));
  }
}

}  // namespace winnow
