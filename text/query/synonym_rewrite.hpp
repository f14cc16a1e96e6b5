// Finds the members of synonym sets among a query's words, as the searched columns analyse both.
#pragma once

#include <span>

#include "text/query/compiler.hpp"

namespace winnow {

// Takes a Synonyms, and returns its query with an Equals for each word or phrase that has any.
Expression with_synonyms(const Expression& node, std::span<const SearchedColumn> columns);

}  // namespace winnow
