// The access method bm25: a winnow index of one column that takes pg_textsearch's parameters.
#pragma once

#include "am/pg/boundary.hpp"

namespace winnow {

// These are plain C, and may raise.

// pg_textsearch's hooks go by the names, and would take our indexes and queries for its own.
void refuse_if_pg_textsearch_is_loaded();

// The analyzer options of the bm25 index with this name, as text.
Datum bm25_analyzer_options(const char* index_name);

}  // namespace winnow
