// The columnar scan: a sequential scan that decodes only the columns that are used, and passes over
// the groups that a zone map rules out.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

// A plan's custom_exprs are its zone conditions, which are among its quals too. Its custom_private
// is two lists of columns, counted from 0: those that the quals read, and the others that are used.
extern const CustomScanMethods kColumnarScan;

}  // namespace winnow
