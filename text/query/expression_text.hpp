// The text form of an Expression, which looks like the calls that build it:
//
//   and(word('memory'), not(phrase('use after free', slop => 1)))
#pragma once

#include <string>
#include <string_view>

#include "text/query/expression.hpp"

namespace winnow {

std::string print_expression(const Expression& expression);

// Whether the text begins as a printed expression does.
bool looks_like_expression(std::string_view text);

// Throws on a syntax error. The result is yet to be validated.
Expression read_expression(std::string_view text);

// The same for the start of `text`, which is left with what follows.
Expression take_expression(std::string_view& text);

}  // namespace winnow
