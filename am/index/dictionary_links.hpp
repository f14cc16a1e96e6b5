// Ties an index to the text search dictionaries that its columns' options name.
//
// The options hold names, since they are what pg_dump prints. pg_depend holds the OIDs, which keep
// a dictionary from being dropped, and tell what a name stood for once it has been changed.
//
// All of this is plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pg_list.h"
#include "utils/relcache.h"
}

namespace winnow {

// The OIDs of what the index's options name, with InvalidOid for a name that finds no one
// dictionary.
List* named_dictionaries(Oid index);

// Writes each name with its schema, and records the dependencies.
void link_dictionaries(Oid index);

// Raises unless the user may give these dictionaries to a new index of the table.
void check_new_dictionaries(Relation table, Oid index, bool check_rights);

// After dictionaries have got other names, or moved. `schema` is one that was itself renamed.
void follow_renamed_dictionaries(Oid schema = InvalidOid);

// After ALTER TEXT SEARCH DICTIONARY, which may have given a thesaurus another subdictionary.
void follow_altered_dictionary(Oid dictionary);

}  // namespace winnow
