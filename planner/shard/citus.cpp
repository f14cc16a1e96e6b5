#include "planner/shard/citus.hpp"

#include <string_view>

extern "C" {
#include "catalog/pg_namespace.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// Empty unless the entry calls a function of pg_catalog, where Citus puts its own.
std::string_view catalog_function_of(const RangeTblEntry* entry) {
  if (entry->rtekind != RTE_FUNCTION || entry->functions == NIL) return {};
  Node* call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;
  if (!IsA(call, FuncExpr)) return {};
  const Oid function = castNode(FuncExpr, call)->funcid;
  return get_func_namespace(function) == PG_CATALOG_NAMESPACE ? get_func_name(function) : "";
}

}  // namespace

bool is_citus_result(const RangeTblEntry* entry) {
  const std::string_view name = catalog_function_of(entry);
  return name == "citus_extradata_container" || name == "read_intermediate_result" ||
         name == "read_intermediate_results";
}

}  // namespace winnow
