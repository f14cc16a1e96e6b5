// The docs of a segment that match a query.
#pragma once

#include <span>

#include "text/index/term_field.hpp"
#include "text/query/query.hpp"

namespace winnow {

// Which way a set errs where it cannot be exact, for want of positions.
enum class Leaning : uint8_t { TooMany, TooFew };

constexpr Leaning opposite(Leaning leaning) {
  return leaning == Leaning::TooMany ? Leaning::TooFew : Leaning::TooMany;
}

// Null if there are none. The query must outlive the set.
DocSetPtr query_docs(const Query& query, const FieldLookup& fields, Leaning leaning);
DocSetPtr docs_matching_any(std::span<const Query> queries, const FieldLookup& fields,
                            Leaning leaning);

// A guess at the share of the docs that match, taking terms to be independent.
double estimate_query_share(const Query& query, const FieldLookup& fields);

}  // namespace winnow
