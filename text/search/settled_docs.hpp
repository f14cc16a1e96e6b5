// The docs that match a query with a phrase, where a field has no positions.
#pragma once

#include "text/search/query_docs.hpp"

namespace winnow {

// As query_docs(), but exact: it analyses the row of each doc that the postings leave in doubt.
DocSetPtr docs_settled_by_rows(const SearchContext& context, const Query& query);

}  // namespace winnow
