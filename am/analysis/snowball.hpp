// PostgreSQL's Snowball stemmers and their stop words.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "text/analysis/token_filter.hpp"

namespace winnow {

// Throws, with the list of languages, if there is no such one. Null for one that needs no stemmer.
std::unique_ptr<Stemmer> make_snowball_stemmer(const std::string& language);

// Empty for a language that comes without a list.
std::vector<std::string> read_stopwords(const std::string& language);

}  // namespace winnow
