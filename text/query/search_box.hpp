// Reads what a person types into a search box. There is no such thing as a syntax error.
#pragma once

#include <string_view>

#include "text/query/expression.hpp"

namespace winnow {

struct BoxOptions {
  bool typos = false;   // in any word that is neither quoted nor excluded
  bool prefix = false;  // such a word may be unfinished, if it is the last
};

// Nothing if the box has no words. Throws only past a limit on length or nesting.
Expression parse_search_box(std::string_view text, BoxOptions options = {});

}  // namespace winnow
