// The OIDs of the search operators and their types, looked up once and kept until they change.
#pragma once

#include "am/pg/boundary.hpp"

#include <array>
#include <cstdint>
#include <optional>

#include "text/analysis/text_shape.hpp"

namespace winnow {

// |||, &&&, ###, ===, @@@ text, and @@@ winnow.query.
enum class SearchOperator : uint8_t { Any, All, Phrase, Token, SearchBox, Built };
inline constexpr int kSearchOperatorCount = 6;
inline constexpr std::array<const char*, kSearchOperatorCount> kSearchOperatorNames = {
    "|||", "&&&", "###", "===", "@@@", "@@@"};

struct OperatorOids {
  Oid oid;
  Oid function;
};

// The operators that take one type on the left: text, text[] or jsonb.
struct SearchOperators {
  OperatorOids bound;         // winnow.@@@, IMMUTABLE and LEAKPROOF
  OperatorOids bound_stable;  // winnow.@@~, its twin for analyzers with dictionaries
  std::array<OperatorOids, kSearchOperatorCount> written;  // by SearchOperator
};

struct SearchCatalog {
  Oid schema;  // winnow
  Oid bind_function;
  Oid bind_each_function;
  Oid score_function;  // the one that takes no query
  Oid bound_score_function;
  Oid bm25_function;
  Oid row_set_aggregate;       // invalid until the SQL of 0.1.0 is updated
  Oid value_counts_aggregate;  // likewise
  Oid search_support;
  Oid score_support;
  Oid snippet_support;
  Oid query_type;
  Oid query_array_type;
  Oid bound_query_type;
  Oid bound_query_array_type;
  std::array<SearchOperators, 3> operators;  // those of jsonb are invalid in the SQL of 0.1.0

  // For the shape of the left side's type.
  const SearchOperators& operators_for(TextShape shape) const {
    return operators[static_cast<size_t>(shape)];
  }

  bool is_bound_operator(Oid oid) const {
    for (const SearchOperators& each : operators) {
      if (oid == each.bound.oid || oid == each.bound_stable.oid) return true;
    }
    return false;
  }

  // Which operator has this function, if one that users write does.
  std::optional<SearchOperator> written_operator(Oid function) const;
};

// Null where the extension is not installed. Plain C: it may raise, so C++ uses pg_call().
const SearchCatalog* search_catalog();

// Whether the function is of this library, as those of the compatibility extensions are. Plain C.
bool is_in_our_library(Oid function);

}  // namespace winnow
