// An index's options as the catalogs hold them, which is what pg_dump prints. Plain C: it may
// raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pg_list.h"
}

namespace winnow {

// Null if the option is not set, or the index is gone. Columns are counted from 0.
const char* index_option(Oid index, const char* name);
const char* column_option(Oid index, int column, const char* name);

// All of them, as DefElems.
List* index_options(Oid index);
List* column_options(Oid index, int column);

// A null value resets the option. The caller holds ShareUpdateExclusiveLock on the index, at least.
// The change is visible when these return.
void set_index_option(Oid index, const char* name, const char* value);
void set_column_option(Oid index, int column, const char* name, const char* value);
void replace_index_options(Oid index, List* options);
void replace_column_options(Oid index, int column, List* options);
void rename_index_column(Oid index, int column, const char* name);

}  // namespace winnow
