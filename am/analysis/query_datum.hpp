// The right side of a search operator as an Expression. A winnow.query holds its text form in
// UTF-8.
#pragma once

#include "am/pg/boundary.hpp"

#include <optional>
#include <vector>

#include "am/analysis/search_catalog.hpp"
#include "text/query/expression.hpp"

namespace winnow {

// Throws if the expression is not valid.
Datum expression_to_datum(const Expression& expression);

// The operator of that name, a text Datum, for an operand of this type or an array of it.
SearchOperator search_operator_of(Datum name, Oid operand_type);

// The operand is text, or for SearchOperator::Built a winnow.query.
Expression expression_of(SearchOperator search, Datum operand);

// What `op ANY(array)` is true for, with NULL elements left out. No element may name an analyzer.
Expression expression_of_any(SearchOperator search, Datum array);

// The elements of an array of variable-length values, in storage order.
std::vector<std::optional<Datum>> array_elements(Datum array);

}  // namespace winnow
