// Adapts an analysed query to a list of strings (text/analysis/string_list.hpp).
#pragma once

#include <string_view>

#include "text/query/query.hpp"

namespace winnow {

// Puts every term in the scope, which may be empty. Throws if a phrase could reach from one string
// into the next.
void confine_to_strings(Query& query, std::string_view scope);

}  // namespace winnow
