// Lines up the words that several columns make of one text, so that each may be in any of them.
#pragma once

#include <vector>

#include "text/query/column_words.hpp"

namespace winnow {

// For columns that analyse alike, and so have the same words.
std::vector<ColumnWords::Word> merge_in_step(std::vector<std::vector<ColumnWords::Word>>& columns);

// For any others.
std::vector<ColumnWords::Word> merge_overlapping(
    std::vector<std::vector<ColumnWords::Word>>& columns);

}  // namespace winnow
