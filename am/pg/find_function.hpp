// Finds a function by its schema, name and declared arguments, whatever the search path.
#pragma once

#include "am/pg/boundary.hpp"

#include <initializer_list>
#include <span>

extern "C" {
#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/syscache.h"
}

namespace winnow {

// InvalidOid if there is none. Plain C: it may raise.
inline Oid find_function(Oid schema, const char* name, std::span<const Oid> types) {
  const oidvector* arguments = buildoidvector(types.data(), static_cast<int>(types.size()));
  return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                         PointerGetDatum(arguments), ObjectIdGetDatum(schema));
}

inline Oid find_function(Oid schema, const char* name, std::initializer_list<Oid> types) {
  return find_function(schema, name, std::span(types));
}

}  // namespace winnow
