// Doc sets made of other doc sets. As everywhere, a null DocSetPtr is the empty set: these
// functions take one, and return one where they can tell that the result is empty.
#pragma once

#include <vector>

#include "columnar/doc_set.hpp"

namespace winnow {

DocSetPtr all_docs();

// Of no sets, every doc.
DocSetPtr intersection_of(std::vector<DocSetPtr> sets);

DocSetPtr union_of(std::vector<DocSetPtr> sets);

// The docs that are in `needed` or more of the sets.
DocSetPtr at_least(uint32_t needed, std::vector<DocSetPtr> sets);

DocSetPtr complement_of(DocSetPtr set);

}  // namespace winnow
