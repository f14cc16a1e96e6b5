// PostgreSQL's text search dictionaries as a token filter.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "text/analysis/token_filter.hpp"

namespace winnow {

// As in a text search configuration, the first dictionary that knows a word replaces it; a word
// that none knows is kept. Throws if a name is unknown.
std::unique_ptr<TokenFilter> make_dictionary_filter(const std::vector<std::string>& names);

}  // namespace winnow
