// Has a page work out a group's totals only once it comes to that group, as in
//
//     SELECT t.*, c.n FROM tickets t
//       LEFT JOIN (SELECT ticket, count(*) AS n FROM comments GROUP BY 1) c ON c.ticket = t.id
//     WHERE t.body ||| 'jam' ORDER BY winnow.score(t.id) DESC LIMIT 10
//
//     SELECT document, count(*) FROM chunks WHERE body ||| 'jam'
//     GROUP BY document ORDER BY max(winnow.score(id)) DESC LIMIT 10
//
// The first subquery becomes LATERAL, and the second count a correlated subquery. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// For a level with ORDER BY and LIMIT, and no volatile function. False if nothing has changed.
bool look_up_groups(::Query* query);

}  // namespace winnow
