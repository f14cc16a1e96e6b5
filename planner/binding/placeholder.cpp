#include "planner/binding/placeholder.hpp"

#include <algorithm>

#include "am/analysis/search_catalog.hpp"
#include "am/pg/context_local.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "executor/score/score_call.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "optimizer/placeholder.h"
#include "optimizer/prep.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

// The test for a row of NULLs, which an outer join makes needless for a placeholder.
Node* without_row_test(Node* score) {
  if (!IsA(score, CaseExpr)) return score;
  return as_node(linitial_node(CaseWhen, castNode(CaseExpr, score)->args)->result);
}

// Null unless it is a call of winnow.bm25, or a sum that starts with one.
const FuncExpr* first_call(Node* score) {
  if (!IsA(score, FuncExpr)) return nullptr;
  const FuncExpr* call = castNode(FuncExpr, score);
  if (call->funcid == F_FLOAT4PL) return first_call(as_node(linitial(call->args)));
  return call->funcid == search_catalog()->bm25_function ? call : nullptr;
}

bool has_a_score(void* tree) {
  return any_node_below(tree, [](Node* node, Index) {
    return IsA(node, FuncExpr) &&
           castNode(FuncExpr, node)->funcid == search_catalog()->bm25_function;
  });
}

// All copies of an expression must read the same inputs, and those in subqueries are not simplified
// with this root. That matters for a placeholder, whose inputs are taken from one copy:
//
//     SELECT (SELECT v.score) FROM t LEFT JOIN v ON ...
//
// and for a LATERAL UNION ALL, whose branches are passed only what the whole reads.
bool shares_a_score_with_a_subquery(const PlannerInfo* root) {
  if (root->glob->lastPHId == 0 && !root->hasLateralRTEs) return false;
  return any_node_below(root->parse, [](Node* node, Index depth) {
    if (IsA(node, RangeTblEntry)) {
      const RangeTblEntry* entry = castNode(RangeTblEntry, node);
      return entry->rtekind == RTE_SUBQUERY && entry->inh && entry->lateral &&
             has_a_score(entry->subquery);
    }
    if (IsA(node, SubPlan)) return has_a_score(castNode(SubPlan, node)->args);
    return IsA(node, PlaceHolderVar) && depth > 1 &&
           castNode(PlaceHolderVar, node)->phlevelsup == depth - 1 && has_a_score(node);
  });
}

// In an item of FROM, or in what is left of one that has been merged.
bool reads_a_score_laterally(const PlannerInfo* root) {
  return root->hasLateralRTEs && any_node_below(root->parse, [](Node* node, Index) {
           if (IsA(node, PlaceHolderVar)) {
             return ScoreCall::in_placeholder(node) == nullptr && has_a_score(node);
           }
           const auto* entry = reinterpret_cast<RangeTblEntry*>(node);
           return IsA(node, RangeTblEntry) && entry->lateral &&
                  has_a_score(list_make5(entry->subquery, entry->functions, entry->values_lists,
                                         entry->tablefunc, entry->tablesample));
         });
}

// A column of the table that the score is for, if that table's scan can compute it, or a join with
// the tables that have its words. RETURNING reads another version of the row than the scan did.
const Var* scanned_column(PlannerInfo* root, Node* score) {
  if (root == nullptr || root->planner_cxt == nullptr || root->simple_rel_array != nullptr ||
      expression_returns_set(score) || shares_a_score_with_a_subquery(root)) {
    return nullptr;
  }
  const List* columns = pull_vars_of_level(score, 0);
  const bool is_computed_later = any_node(score, [](Node* node) {
    return IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc);
  });
  if (columns == NIL || is_computed_later ||
      !contain_vars_of_level(as_node(lthird(first_call(score)->args)), 0)) {
    return nullptr;
  }
  const auto* first = static_cast<const Var*>(linitial(columns));
  const ::Query* query = root->parse;
  Relids tables = nullptr;
  for (const Var* column : items_of<Var>(columns)) {
    if (!IsA(column, Var)) return nullptr;
    tables = bms_add_member(tables, column->varno);
  }
  if (bms_num_members(tables) > 1 &&
      (bms_is_member(query->resultRelation, tables) || query->groupingSets != NIL ||
       reads_a_score_laterally(root))) {
    return nullptr;
  }
  const bool reads_old_row =
      (query->commandType == CMD_UPDATE || query->commandType == CMD_DELETE) &&
      !has_a_score(query->returningList) && !has_a_score(query->withCheckOptions);
  const bool is_scanned =
      rt_fetch(first->varno, query->rtable)->rtekind == RTE_RELATION &&
      (first->varno != query->resultRelation || reads_old_row) &&
      bms_is_member(first->varno, WINNOW_JOINTREE_RELIDS(as_node(query->jointree)));
  return is_scanned ? first : nullptr;
}

// Equal calls must share a placeholder, or ORDER BY would not recognise the select list's score.
PlaceHolderVar* placeholder_for(PlannerInfo* root, Relids table, Node* score) {
  struct Placeholders : std::map<const PlannerInfo*, List*> {};
  List*& placeholders =
      *pg_entry([root] { return &context_local<Placeholders>(root->planner_cxt)[root]; });
  for (PlaceHolderVar* placeholder : items_of<PlaceHolderVar>(placeholders)) {
    if (equal(placeholder->phexpr, score)) return placeholder;
  }
  placeholders = lappend(placeholders, make_placeholder_expr(root, as_expr(score), table));
  return llast_node(PlaceHolderVar, placeholders);
}

}  // namespace

Node* mark_for_the_scan(Node* score) {
  return make_call(search_catalog()->score_function, FLOAT4OID, list_make1(score));
}

Node* refused_score(const char* detail, const char* hint) {
  return make_call(search_catalog()->score_function, FLOAT4OID,
                   list_make2(make_constant(CSTRINGOID, CStringGetDatum(detail)),
                              make_constant(CSTRINGOID, CStringGetDatum(hint))));
}

bool is_marked_score(const FuncExpr* call) {
  Node* score = as_node(linitial(call->args));
  if (list_length(call->args) != 1) return call->funcid == search_catalog()->score_function;
  if (exprType(score) != FLOAT4OID || call->funcresulttype != FLOAT4OID) return false;
  return IsA(score, Const) ? castNode(Const, score)->constisnull
                           : first_call(without_row_test(score)) != nullptr;
}

Node* place_score(PlannerInfo* root, const FuncExpr* marked) {
  if (const auto reasons = items_of<Const>(marked->args); reasons.size() == 2) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("winnow.score cannot score these rows"),
            errdetail_internal("%s", DatumGetCString(reasons[0]->constvalue)),
            errhint("%s", DatumGetCString(reasons[1]->constvalue)));
  }
  Node* whole = rewrite_nodes(linitial(marked->args), [](Node* node) {
    const bool is_call = IsA(node, FuncExpr) && first_call(node) == castNode(FuncExpr, node);
    return is_call ? ScoreCall::simplify(castNode(FuncExpr, node)) : nullptr;
  });
  Node* score = without_row_test(whole);
  const Var* column = first_call(score) == nullptr ? nullptr : scanned_column(root, score);
  if (column == nullptr) return whole;
  Relids table = bms_make_singleton(column->varno);
  if (std::ranges::any_of(items_of<Var>(pull_vars_of_level(score, 0)),
                          [&](const Var* other) { return other->varno != column->varno; })) {
    Node* joined = as_node(copyObjectImpl(placeholder_for(root, pull_varnos(root, score), score)));
    return rewrite_nodes(whole, [&](Node* node) { return node == score ? joined : nullptr; });
  }
  Relids joins = WINNOW_NULLING_JOINS(const_cast<Var*>(column));
  if (joins != nullptr) score = WINNOW_REMOVE_NULLING_JOINS(score, joins, nullptr);
  Node* placeholder = as_node(copyObjectImpl(placeholder_for(root, table, score)));
  return joins != nullptr ? WINNOW_ADD_NULLING_JOINS(placeholder, table, joins) : placeholder;
}

}  // namespace winnow
