// Reads a key set from an index alone, where its subplan is a search scan that returns a fast
// field:
//
//     ticket_id IN (SELECT id FROM tickets WHERE body ||| 'refund')
#pragma once

namespace winnow {

void register_key_column_reader();

}  // namespace winnow
