// ambulkdelete and amvacuumcleanup. PostgreSQL calls these directly.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/genam.h"
}

namespace winnow {

IndexBulkDeleteResult* delete_dead_docs(IndexVacuumInfo* info, IndexBulkDeleteResult* stats,
                                        IndexBulkDeleteCallback is_dead, void* argument);

IndexBulkDeleteResult* finish_vacuum(IndexVacuumInfo* info, IndexBulkDeleteResult* stats);

}  // namespace winnow
