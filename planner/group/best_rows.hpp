// Turns a subquery that finds each group's best row into a join, whose order the page then takes.
// An ORM writes the best ten of such rows, and of their parents, as
//
//     SELECT * FROM chunks WHERE body ||| 'jam' AND id IN (
//       SELECT DISTINCT ON (document) id FROM chunks WHERE body ||| 'jam'
//       ORDER BY document, winnow.score(id) DESC)
//     ORDER BY winnow.score(id) DESC LIMIT 10
//
//     SELECT * FROM documents d WHERE id IN (SELECT document FROM chunks WHERE body ||| 'jam')
//     ORDER BY (SELECT winnow.score(id) AS s FROM chunks WHERE body ||| 'jam' AND document = d.id
//               ORDER BY s DESC LIMIT 1) DESC LIMIT 10
//
// Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// For a level with ORDER BY and LIMIT, and no volatile function. False if nothing has changed.
bool join_best_rows(::Query* query);

}  // namespace winnow
