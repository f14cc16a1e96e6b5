// The access method bm25: a winnow index of one column that takes pg_textsearch's parameters.
#pragma once

#include "am/pg/boundary.hpp"

namespace winnow {

// These are plain C, and may raise.

// pg_textsearch's hooks go by the names, and would take our indexes and queries for its own.
void refuse_if_pg_textsearch_is_loaded();

// The analyzer options of a bm25 index, as text.
Datum bm25_analyzer_options(Oid index);

// Raises an error if the search path has no such bm25 index.
Oid find_bm25_index(const char* index_name);

}  // namespace winnow
