// What Citus's catalogs say of a relation, if the database has them. Plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

namespace winnow {

// Whether the table's rows are in shards, which a query reaches only as SQL.
bool is_citus_table(Oid table);

// For a function that works on a table's storage, which here would be the empty shell.
void refuse_citus_table(Oid table);

// A relation's name as it was declared: on a shard, without the shard's number.
NameData name_before_sharding(NameData name);

}  // namespace winnow
