// Checks an index, and raises index_corrupted at the first fault.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// Every file's checksum, and the space map. It waits for a merge or VACUUM, except on a standby,
// where it leaves the space map out.
void verify_structure(Relation index);

// That the index has exactly the rows of the table that a new snapshot sees, with the same terms,
// positions and values. It evaluates the index's expressions as the current user.
void verify_contents(Relation table, Relation index);

}  // namespace winnow
