#include "planner/primary_key.hpp"

#include "am/pg/lists.hpp"

extern "C" {
#include "access/sysattr.h"
#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "utils/lsyscache.h"
}

namespace winnow {

// A key holds across partitions once each has its index, and never across tables that inherit.
Bitmapset* primary_key_of(const RangeTblEntry* entry) {
  if (entry->rtekind != RTE_RELATION ||
      (entry->inh && entry->relkind != RELKIND_PARTITIONED_TABLE && has_subclass(entry->relid))) {
    return nullptr;
  }
  Oid constraint = InvalidOid;
  Bitmapset* columns = get_primary_key_attnos(entry->relid, false, &constraint);
  return columns != nullptr && get_index_isvalid(get_constraint_index(constraint)) ? columns
                                                                                   : nullptr;
}

bool include_primary_key(const List* expressions, const RangeTblEntry* entry, int number) {
  Bitmapset* missing = primary_key_of(entry);
  if (missing == nullptr) return false;
  for (const Node* expression : items_of<Node>(expressions)) {
    const auto* column = reinterpret_cast<const Var*>(expression);
    if (IsA(expression, Var) && column->varno == number && column->varlevelsup == 0) {
      missing = bms_del_member(missing, column->varattno - FirstLowInvalidHeapAttributeNumber);
    }
  }
  return bms_is_empty(missing);
}

}  // namespace winnow
