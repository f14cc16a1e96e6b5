// ambuild and its relatives. PostgreSQL calls these directly.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/genam.h"
}

namespace winnow {

IndexBuildResult* build_index(Relation table, Relation index, IndexInfo* info);

// What an unlogged index is reset to after a crash.
void build_empty_index(Relation index);

char* build_phase_name(int64 phase);

}  // namespace winnow
