// What a text search dictionary is made from: its options, its files and its subdictionary.
#pragma once

#include "am/pg/boundary.hpp"

#include <cstdint>

#include "text/analysis/analyzer_spec.hpp"

namespace winnow {

// A hash of all that for each of the spec's dictionaries, continuing from `seed`. It does not
// depend on their names or OIDs. PostgreSQL reads a dictionary's files once a session, so if they
// have changed this has it read them again: the dictionaries in use are then those that were
// hashed.
uint64_t fingerprint_dictionaries(const AnalyzerSpec& spec, uint64_t seed = 0);

// Moves whenever a dictionary that was hashed may be loaded again.
uint64_t dictionary_reloads();

// The one that a thesaurus normalises its words with, or InvalidOid. Plain C.
Oid subdictionary_of(Oid dictionary);

}  // namespace winnow
