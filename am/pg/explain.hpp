// PostgreSQL's EXPLAIN declarations, which 18 spreads over three headers.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "commands/explain.h"
#if __has_include("commands/explain_state.h")
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
}
