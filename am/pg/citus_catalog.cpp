#include "am/pg/citus_catalog.hpp"

#include <cstdlib>
#include <cstring>

extern "C" {
#include "access/genam.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/pg_namespace.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// One of Citus's catalogs, and its key.
struct Catalog {
  const char* name;
  const char* index;
  const char* column;
  RegProcedure equality;
};

constexpr Catalog kTables = {"pg_dist_partition", "pg_dist_partition_logical_relid_index",
                             "logicalrelid", F_OIDEQ};
constexpr Catalog kShards = {"pg_dist_shard", "pg_dist_shard_shardid_index", "shardid", F_INT8EQ};

bool is_listed(const Catalog& catalog, Datum value) {
  const Oid table = get_relname_relid(catalog.name, PG_CATALOG_NAMESPACE);
  if (!OidIsValid(table)) return false;
  const Oid index = get_relname_relid(catalog.index, PG_CATALOG_NAMESPACE);
  ScanKeyData key;
  ScanKeyInit(&key, get_attnum(table, catalog.column), BTEqualStrategyNumber, catalog.equality,
              value);
  Relation relation = table_open(table, AccessShareLock);
  SysScanDesc scan = systable_beginscan(relation, index, OidIsValid(index), nullptr, 1, &key);
  const bool is_found = systable_getnext(scan) != nullptr;
  systable_endscan(scan);
  table_close(relation, AccessShareLock);
  return is_found;
}

}  // namespace

bool is_citus_table(Oid table) { return is_listed(kTables, ObjectIdGetDatum(table)); }

void refuse_citus_table(Oid table) {
  if (!is_citus_table(table)) return;
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("the rows of \"%s\" are in Citus's shards", get_rel_name(table)),
          errhint("Call this function through run_command_on_shards()."));
}

NameData name_before_sharding(NameData name) {
  char* suffix = strrchr(NameStr(name), '_');
  if (suffix == nullptr) return name;
  char* end = nullptr;
  const int64 shard = strtoll(suffix + 1, &end, 10);
  if (*end == '\0' && is_listed(kShards, Int64GetDatum(shard))) *suffix = '\0';
  return name;
}

}  // namespace winnow
