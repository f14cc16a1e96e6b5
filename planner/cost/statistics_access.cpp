#include "planner/cost/statistics_access.hpp"

#include "am/pg/node_search.hpp"
#include "executor/hidden_rows.hpp"

extern "C" {
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// The root of a subquery is stored in its relation only once it has been planned.
bool may_be_behind_a_barrier(const PlannerInfo* root) {
  for (const PlannerInfo* outer = root->parent_root; outer != nullptr; outer = outer->parent_root) {
    for (int i = 1; i < outer->simple_rel_array_size; ++i) {
      const RelOptInfo* relation = outer->simple_rel_array[i];
      if (relation != nullptr && relation->subroot == nullptr &&
          outer->simple_rte_array[i]->security_barrier) {
        return true;
      }
    }
  }
  return false;
}

// Privileges and policies are those of the table that the query names.
const RangeTblEntry* named_table(const PlannerInfo* root, Index varno) {
  while (root->append_rel_array != nullptr && root->append_rel_array[varno] != nullptr &&
         OidIsValid(root->append_rel_array[varno]->parent_reloid)) {
    varno = root->append_rel_array[varno]->parent_relid;
  }
  return root->simple_rte_array[varno];
}

// A column has one name in all partitions, but not one number.
bool may_select(Oid role, Oid named, Oid scanned, Node* columns) {
  if (pg_class_aclcheck(named, role, ACL_SELECT) == ACLCHECK_OK) return true;
  return !any_node(columns, [&](Node* node) {
    if (!IsA(node, Var)) return false;
    const char* name = get_attname(scanned, castNode(Var, node)->varattno, true);
    const AttrNumber number = name == nullptr ? InvalidAttrNumber : get_attnum(named, name);
    return number == InvalidAttrNumber ||
           pg_attribute_aclcheck(named, number, role, ACL_SELECT) != ACLCHECK_OK;
  });
}

}  // namespace

bool may_read_statistics(PlannerInfo* root, const RelOptInfo* table, Node* columns) {
  const RangeTblEntry* named = named_table(root, table->relid);
  if (named->rtekind != RTE_RELATION || named->securityQuals != NIL) return false;
  if (may_be_behind_a_barrier(root)) return may_read_all_rows(named->relid);
  const Oid owner = WINNOW_CHECK_AS_USER(root->parse, named);
  return may_select(OidIsValid(owner) ? owner : GetUserId(), named->relid,
                    root->simple_rte_array[table->relid]->relid, columns);
}

}  // namespace winnow
