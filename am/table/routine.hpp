// The table access method winnow_columnar. README.md in this folder has its rules.
#pragma once

#include "am/pg/boundary.hpp"

struct RelationData;
struct TableAmRoutine;

namespace winnow {

const TableAmRoutine* columnar_routine();
bool is_columnar(const RelationData* relation);

// Defines the method's setting, and the hooks that write a load's last group.
void register_columnar_tables();

}  // namespace winnow
