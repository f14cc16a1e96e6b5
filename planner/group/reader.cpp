#include "planner/group/reader.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/group/late_pathkeys.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
}

namespace winnow {
namespace {

bool passes_rows_on(const Query* query) {
  return query->setOperations == nullptr && !query->hasAggs && query->groupClause == NIL &&
         query->groupingSets == NIL && query->havingQual == nullptr && !query->hasWindowFuncs &&
         query->distinctClause == NIL && !query->hasTargetSRFs;
}

// The first in the order of set_rel_size(), which plans them.
RelOptInfo* unplanned_subquery(PlannerInfo* root, RelOptInfo* rel) {
  if (rel == nullptr || rel->rtekind != RTE_SUBQUERY || IS_DUMMY_REL(rel)) return nullptr;
  if (!root->simple_rte_array[rel->relid]->inh) return rel->subroot == nullptr ? rel : nullptr;
  for (const AppendRelInfo* link : items_of<AppendRelInfo>(root->append_rel_list)) {
    if (link->parent_relid != rel->relid) continue;
    RelOptInfo* branch = unplanned_subquery(root, root->simple_rel_array[link->child_relid]);
    if (branch != nullptr) return branch;
  }
  return nullptr;
}

// A level has path keys only once all its subqueries outside FROM have been planned.
RelOptInfo* subquery_being_planned(PlannerInfo* root) {
  if (root->query_pathkeys == NIL) return nullptr;
  for (int relid = 1; relid < root->simple_rel_array_size; ++relid) {
    RelOptInfo* rel = root->simple_rel_array[relid];
    if (rel == nullptr || rel->reloptkind != RELOPT_BASEREL) continue;
    if (RelOptInfo* subquery = unplanned_subquery(root, rel)) return subquery;
  }
  return nullptr;
}

// The column of a subquery, or of a branch of a UNION ALL, that the expression is; or 0.
AttrNumber column_of(PlannerInfo* root, Index relid, Node* expression) {
  if (const AppendRelInfo* link =
          root->append_rel_array ? root->append_rel_array[relid] : nullptr) {
    const AttrNumber outer = column_of(root, link->parent_relid, expression);
    if (outer <= 0) return 0;
    expression = as_node(list_nth(link->translated_vars, outer - 1));
  }
  if (!IsA(expression, Var)) return 0;
  const Var* column = castNode(Var, expression);
  return column->varno == static_cast<int>(relid) ? column->varattno : AttrNumber{0};
}

Reader own_reader(PlannerInfo* root) {
  Reader reader{.clauses = root->parse->sortClause, .level = root};
  for (SortGroupClause* clause : items_of<SortGroupClause>(reader.clauses)) {
    reader.columns =
        lappend(reader.columns, get_sortgroupclause_tle(clause, root->processed_tlist));
  }
  return reader;
}

}  // namespace

Reader reader_of(PlannerInfo* root) {
  if (root->parse->limitCount != nullptr) return own_reader(root);
  PlannerInfo* outer = root->parent_root;
  if (outer == nullptr || root->parse->limitOffset != nullptr ||
      outer->parse->limitCount == nullptr || !passes_rows_on(outer->parse)) {
    return {};
  }
  const RelOptInfo* subquery = subquery_being_planned(outer);
  if (subquery == nullptr || outer->simple_rte_array[subquery->relid]->security_barrier) return {};

  Reader reader{.level = outer};
  for (SortGroupClause* clause : items_of<SortGroupClause>(outer->parse->sortClause)) {
    Node* key = get_sortgroupclause_expr(clause, outer->processed_tlist);
    const AttrNumber number = column_of(outer, subquery->relid, key);
    if (number <= 0) break;
    reader.columns = lappend(reader.columns, get_tle_by_resno(root->processed_tlist, number));
    reader.clauses = lappend(reader.clauses, clause);
  }
  return reader;
}

List* pathkeys_of(PlannerInfo* root, const Reader& reader) {
  List* pathkeys = NIL;
  for (int i = 0; i < list_length(reader.columns); ++i) {
    pathkeys = append_pathkey(root, pathkeys, list_nth_node(TargetEntry, reader.columns, i)->expr,
                              *list_nth_node(SortGroupClause, reader.clauses, i));
  }
  return pathkeys;
}

}  // namespace winnow
