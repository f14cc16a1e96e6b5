// Keeps what an index's options refer to right through DDL: its dictionaries, the column of
// partition_by, and its place among the table's indexes.
//
// Whatever makes or drops an index has loaded this library, so a hook sees it. A rename need not
// have, so an event trigger reports those. All of this is plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/nodes.h"
}

namespace winnow {

void register_index_ddl();

// At ddl_command_end.
void follow_command(Node* command);

// Does for every index of the database what is done for a new one, keeping their order.
void adopt_existing_indexes();

}  // namespace winnow
