#include "planner/aggregate/query_shape.hpp"

#include "am/index/handler.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace winnow {

bool has_winnow_index(Oid table) {
  Relation relation = relation_open(table, AccessShareLock);
  const List* indexes = RelationGetIndexList(relation);
  relation_close(relation, NoLock);
  for (int i = 0; i < list_length(indexes); ++i) {
    const Datum index = ObjectIdGetDatum(list_nth_oid(indexes, i));
    if (is_winnow_method(GetSysCacheOid1(RELOID, Anum_pg_class_relam, index))) return true;
  }
  return false;
}

bool may_use_index(::Query* query) {
  return any_node_below(query, [](Node* node, Index) {
    BoundSearch search{};
    if (!IsA(node, RangeTblEntry)) return match_bound_search(node, &search);
    const RangeTblEntry* entry = castNode(RangeTblEntry, node);
    return entry->rtekind == RTE_RELATION && has_winnow_index(entry->relid);
  });
}

::Query* subquery_of(const ::Query* query, const RangeTblEntry* entry) {
  if (entry->rtekind == RTE_SUBQUERY) return entry->security_barrier ? nullptr : entry->subquery;
  if (entry->rtekind != RTE_CTE || entry->ctelevelsup != 0) return nullptr;
  for (const CommonTableExpr* with : items_of<CommonTableExpr>(query->cteList)) {
    if (strcmp(with->ctename, entry->ctename) == 0 && with->cterefcount == 1 &&
        !with->cterecursive && with->ctematerialized != CTEMaterializeAlways) {
      return castNode(Query, with->ctequery);
    }
  }
  return nullptr;
}

int only_item(const ::Query* query) {
  const List* items = query->jointree->fromlist;
  const bool is_one = list_length(items) == 1 && IsA(linitial(items), RangeTblRef);
  return is_one ? linitial_node(RangeTblRef, items)->rtindex : 0;
}

bool has_condition(const ::Query* query) {
  return make_ands_implicit(reinterpret_cast<Expr*>(query->jointree->quals)) != NIL;
}

const Const* constant_count(Node* count) {
  if (count == nullptr) return makeNullConst(INT8OID, -1, InvalidOid);
  count = strip_implicit_coercions(count);
  const bool is_integer = exprType(count) == INT4OID || exprType(count) == INT8OID;
  return is_integer && IsA(count, Const) ? castNode(Const, count) : nullptr;
}

bool returns_all_rows(const ::Query* query) {
  const Const* limit = constant_count(query->limitCount);
  const Const* offset = constant_count(query->limitOffset);
  return query->commandType == CMD_SELECT && query->rowMarks == NIL && limit != nullptr &&
         limit->constisnull && offset != nullptr &&
         (offset->constisnull || offset->constvalue == 0);
}

bool has_at_most_one_row(const ::Query* query) {
  const Const* limit = constant_count(query->limitCount);
  return limit != nullptr && !limit->constisnull && limit->constvalue == 1 &&
         query->limitOption == LIMIT_OPTION_COUNT && query->limitOffset == nullptr;
}

bool only_projects(const ::Query* query) {
  return !query->hasAggs && query->groupClause == NIL && query->groupingSets == NIL &&
         query->havingQual == nullptr && query->windowClause == NIL && !query->hasTargetSRFs;
}

Aggref* only_count(const ::Query* query) {
  if (only_item(query) == 0 || has_condition(query) || query->havingQual != nullptr ||
      list_length(query->targetList) != 1) {
    return nullptr;
  }
  Expr* const output = linitial_node(TargetEntry, query->targetList)->expr;
  if (!IsA(output, Aggref)) return nullptr;
  Aggref* count = castNode(Aggref, output);
  return count->aggfnoid == F_COUNT_ && count->aggfilter == nullptr ? count : nullptr;
}

bool ignores_repeats(const Aggref* aggregate) {
  return aggregate->aggdistinct != NIL ||
         OidIsValid(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop,
                                    ObjectIdGetDatum(aggregate->aggfnoid)));
}

bool is_union_all(Node* step) {
  if (IsA(step, RangeTblRef)) return true;
  check_stack_depth();
  const SetOperationStmt* operation = castNode(SetOperationStmt, step);
  return operation->op == SETOP_UNION && operation->all && is_union_all(operation->larg) &&
         is_union_all(operation->rarg);
}

}  // namespace winnow
