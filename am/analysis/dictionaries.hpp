// PostgreSQL's text search dictionaries as a token filter.
#pragma once

#include "am/pg/boundary.hpp"

#include <memory>
#include <vector>

#include "text/analysis/token_filter.hpp"

namespace winnow {

// As in a text search configuration, the first dictionary that knows a word replaces it; a word
// that none knows is kept.
std::unique_ptr<TokenFilter> make_dictionary_filter(std::vector<Oid> dictionaries);

}  // namespace winnow
