// The docs of a segment that match a query.
#pragma once

#include <span>

#include "text/index/term_field.hpp"
#include "text/query/query.hpp"
#include "text/query/search_memory.hpp"

namespace winnow {

// Which way a set errs where it cannot be exact, for want of positions.
enum class Approximation : uint8_t { Superset, Subset };

constexpr Approximation opposite(Approximation approximation) {
  return approximation == Approximation::Superset ? Approximation::Subset : Approximation::Superset;
}

// What a segment's doc sets are made from. `memory` accounts for them, and must outlive them.
struct SearchContext {
  FieldLookup fields;
  DocId doc_count;
  SpareMemory& memory;
};

// Null if there are none. The query must outlive the set.
DocSetPtr query_docs(const SearchContext& context, const Query& query, Approximation approximation);

// The same for a Term or a Phrase, without a look at the memory.
DocSetPtr leaf_docs(const FieldLookup& fields, const Query& leaf, Approximation approximation);

// The same for any of several queries. If it leaves the memory spent, the result is incomplete.
DocSetPtr open_any(const SearchContext& context, std::span<const Query> queries,
                   Approximation approximation);

// A guess at the share of the docs that match, taking terms to be independent.
double estimate_query_share(const Query& query, const FieldLookup& fields);

}  // namespace winnow
