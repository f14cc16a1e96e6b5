// Turns the keys of a plain or bitmap scan into a Filter.
#pragma once

#include <span>

#include "am/segment/filter.hpp"
#include "am/values/index_columns.hpp"

extern "C" {
#include "access/skey.h"
}

namespace winnow {

struct KeyFilter {
  Filter filter;
  bool exact;  // if not, rows need a recheck
};

KeyFilter filter_from_keys(Relation index, std::span<const ScanKeyData> keys);

}  // namespace winnow
