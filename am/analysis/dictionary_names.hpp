// What the names of text search dictionaries stand for, and who may use them.
#pragma once

#include "am/pg/boundary.hpp"

#include "text/analysis/analyzer_spec.hpp"

namespace winnow {

// These four are plain C, with names in the server's encoding.

// A name means the same to every session, so neither search_path nor privileges play a part. One
// without a schema is sought in pg_catalog, then in public, then in the only schema that has it.
Oid find_dictionary(const char* name, bool missing_ok);

// The name that nothing but a rename makes wrong: with its schema, unless that is pg_catalog.
char* dictionary_name(Oid dictionary);

Oid dictionary_schema(Oid dictionary);

// Raises unless the role has USAGE on the dictionary's schema.
void check_dictionary_usage(Oid dictionary, Oid role);

// Gives the spec's dictionaries such names, so that equal analyzers have equal specs. Returns them,
// with InvalidOid for one that is missing.
std::vector<Oid> qualify_dictionaries(AnalyzerSpec& spec, bool missing_ok);

}  // namespace winnow
