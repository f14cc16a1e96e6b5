// Scores a phrase by how often it occurs.
#pragma once

#include "text/index/term_field.hpp"
#include "text/query/query.hpp"
#include "text/search/bm25.hpp"
#include "text/search/scorer.hpp"

namespace winnow {

// Null if no doc can match. The field has positions.
ScorerPtr phrase_scorer(TermField field, const Query& phrase, Bm25 bm25);

}  // namespace winnow
