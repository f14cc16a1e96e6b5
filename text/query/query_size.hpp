// How much QueryMemory a query takes.
#pragma once

#include <cstddef>

#include "text/query/expression.hpp"
#include "text/query/query.hpp"

namespace winnow {

// While a query is read and analysed, each of its words and brackets exists in several forms.
inline constexpr size_t kPartBytes = 512;

size_t bytes_to_build(const Expression& expression);

// A prefix, fuzzy word or pattern stands for many terms, and counts as 64 of them. Three or four
// edits reach most of a dictionary, and count for more.
size_t bytes_to_build(const Query& query);

// For one that a scan or a function keeps.
size_t bytes_to_hold(const Query& query);

}  // namespace winnow
