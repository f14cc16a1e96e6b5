// Every difference between the supported PostgreSQL versions, 15 to 18.
#pragma once

#include "am/pg/boundary.hpp"

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "pg_winnow supports PostgreSQL 15 to 18"
#endif

static_assert(BLCKSZ == 8192, "the on-disk format assumes PostgreSQL's default page size");

#if PG_VERSION_NUM >= 160000
extern "C" {
#include "varatt.h"
}
#endif
