// The ScoreCall goes inside a placeholder, which the planner evaluates once, at the table's scan,
// and carries up through joins, aggregates and windows. The search scan supplies it from the index.
#include "planner/score/rewrite.hpp"

#include "am/pg/node_search.hpp"
#include "am/pg/versions.hpp"
#include "executor/score/score_call.hpp"
#include "executor/score/statistics_sources.hpp"
#include "planner/binding/binding.hpp"
#include "planner/binding/column_origin.hpp"
#include "planner/binding/query_level.hpp"
#include "planner/binding/table_analyzers.hpp"
#include "planner/score/bound_score.hpp"
#include "planner/score/conditions.hpp"
#include "planner/score/join_tree.hpp"
#include "planner/score/lent_calls.hpp"
#include "planner/score/level_notes.hpp"
#include "planner/shard/citus.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/placeholder.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// Equal calls must share a placeholder, or ORDER BY would not recognise the select list's score.
PlaceHolderVar* placeholder_for(PlannerInfo* root, Index varno, Node* call) {
  List*& placeholders = notes_on(root)->placeholders;
  ListCell* cell;
  foreach (cell, placeholders) {
    PlaceHolderVar* placeholder = lfirst_node(PlaceHolderVar, cell);
    if (equal(placeholder->phexpr, call)) return placeholder;
  }
  PlaceHolderVar* placeholder = make_placeholder_expr(root, reinterpret_cast<Expr*>(call),
                                                      bms_make_singleton(static_cast<int>(varno)));
  placeholders = lappend(placeholders, placeholder);
  return placeholder;
}

bool is_computed_after_scans(Node* expression) {
  return expression_returns_set(expression) || any_node(expression, [](Node* node) {
           return IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc);
         });
}

// A call that the scan cannot compute, or that has no scan, stays bare. So does one about the table
// that the statement changes, since RETURNING reads another version of the row than the scan did.
Node* at_the_scan(PlannerInfo* root, const CallSite& site, Node* call) {
  Relids table = tables_in(call);
  if (bms_membership(table) != BMS_SINGLETON || is_computed_after_scans(call) ||
      bms_is_member(root->parse->resultRelation, table) ||
      !bms_is_subset(table, relids_in(root->parse->jointree))) {
    return call;
  }
  Relids joins = WINNOW_NULLING_JOINS(site.column);
  if (joins != nullptr) call = WINNOW_REMOVE_NULLING_JOINS(call, joins, nullptr);
  auto* placeholder = static_cast<Node*>(copyObjectImpl(placeholder_for(root, site.varno, call)));
  return joins != nullptr ? WINNOW_ADD_NULLING_JOINS(placeholder, table, joins) : placeholder;
}

bool has_indexed_column(Oid table, const BoundSearch& search) {
  ListCell* cell;
  foreach (cell, search.columns) {
    const char* name = column_name(table, static_cast<Node*>(lfirst(cell)));
    if (pg_entry([&] { return may_have_statistics(table, name); })) return true;
  }
  return false;
}

// A search in a column without an index has no statistics, and is only a filter. If all are such
// they stay, and scoring a row says what is missing.
List* scored_searches(Oid table, List* clauses) {
  List* all = NIL;
  List* indexed = NIL;
  ListCell* cell;
  foreach (cell, clauses) {
    BoundSearch search;
    match_bound_search(static_cast<Node*>(lfirst(cell)), &search);
    List* sides = list_make2(search.left, search.query);
    all = lappend(all, sides);
    if (list_length(clauses) > 1 && has_indexed_column(table, search)) {
      indexed = lappend(indexed, sides);
    }
  }
  return indexed != NIL ? indexed : all;
}

// Naming its analyzer would not help, unless local tables inherit from it.
void refuse_foreign_table(const RangeTblEntry* table) {
  if (table->relkind != RELKIND_FOREIGN_TABLE || has_subclass(table->relid)) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("winnow.score cannot score foreign table \"%s\"", get_rel_name(table->relid)),
          errdetail("A score depends on word counts, which only the server with the index has."),
          errhint("Compute the score in a view on that server, and read it as a column of the "
                  "foreign table."));
}

Node* zero_score() {
  return reinterpret_cast<Node*>(
      makeConst(FLOAT4OID, -1, InvalidOid, sizeof(float4), Float4GetDatum(0), false, true));
}

bool is_null(Node* node) { return IsA(node, Const) && castNode(Const, node)->constisnull; }

List* with_columns(List* searches) {
  List* described = NIL;
  ListCell* cell;
  foreach (cell, searches) {
    List* sides = lfirst_node(List, cell);
    BoundSearch search;
    if (!describe_bound_search(static_cast<Expr*>(linitial(sides)),
                               static_cast<Expr*>(lsecond(sides)), &search)) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("winnow.score cannot tell which columns this query searches"),
              errhint("Search a column, or ARRAY[...] of columns."));
    }
    described = lappend(described, list_make3(search.columns, search.left, search.query));
  }
  return described;
}

// One call, or the sum of several if it would have too many arguments.
FuncExpr* score_of(Oid table, List* searches) {
  if (list_length(searches) <= ScoreCall::kMaxSearches) {
    return is_citus_table(table) ? make_bound_score(searches)
                                 : ScoreCall::make(table, with_columns(searches));
  }
  const int half = list_length(searches) / 2;
  List* halves = list_make2(score_of(table, list_copy_head(searches, half)),
                            score_of(table, list_copy_tail(searches, half)));
  return makeFuncExpr(F_FLOAT4PL, FLOAT4OID, halves, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

Node* score_at(PlannerInfo* root, const CallSite& site, List* searches) {
  if (searches == NIL) return zero_score();
  auto* score = reinterpret_cast<Node*>(score_of(site.table, searches));
  return is_citus_table(site.table) ? score : at_the_scan(root, site, score);
}

// Grouping sets may make the text NULL after the scan has scored it. The branches of a LATERAL
// UNION ALL are passed only what the whole reads, and that keeps the call as it was written.
bool may_score_a_query_at_the_scan(const PlannerInfo* root) {
  ListCell* cell;
  foreach (cell, root->append_rel_list) {
    const Index whole = lfirst_node(AppendRelInfo, cell)->parent_relid;
    if (rt_fetch(whole, root->parse->rtable)->lateral) return false;
  }
  return root->parse->groupingSets == NIL;
}

Node* rewrite_score_of_a_query(PlannerInfo* root, FuncExpr* call) {
  if (is_null(static_cast<Node*>(lsecond(call->args)))) return zero_score();
  CallSite site;
  const bool is_located = locate_call(root, call, &site);
  PlannerInfo* believed = believable_root(root, static_cast<Node*>(linitial(call->args)));
  if (is_located) refuse_foreign_table(rt_fetch(site.varno, root->parse->rtable));
  if (!is_located || (!may_score_a_query_at_the_scan(root) && !is_citus_table(site.table))) {
    return reinterpret_cast<Node*>(bind_score_of_a_query(believed, call));
  }
  List* sides = castNode(List, in_table_columns(root, reinterpret_cast<Node*>(call->args)));
  auto* value = static_cast<Expr*>(linitial(sides));
  Expr* query = bind_query(believed, value, static_cast<Expr*>(lsecond(sides)));
  if (query == nullptr)
    report_unknown_analyzer(exprType(reinterpret_cast<Node*>(value)) == TEXTARRAYOID);
  return score_at(root, site, list_make1(list_make2(value, query)));
}

}  // namespace

Node* rewrite_score(PlannerInfo* root, FuncExpr* call) {
  if (is_score_of_a_query(reinterpret_cast<Node*>(call))) {
    return rewrite_score_of_a_query(root, call);
  }
  CallSite site;
  if (!locate_call(root, call, &site)) return send_to_outer_level(root, call);
  refuse_foreign_table(rt_fetch(site.varno, root->parse->rtable));
  if (is_bound_score(call)) return score_at(root, site, bound_score_searches(root, site));
  const SearchConditions conditions = search_conditions(root, site);
  if (!conditions.any_written) report_nothing_to_score();
  return score_at(root, site, scored_searches(site.table, conditions.clauses));
}

bool is_score_of_a_query(Node* node) {
  return is_call_of(node, "score") && list_length(castNode(FuncExpr, node)->args) == 2;
}

FuncExpr* bind_score_of_a_query(PlannerInfo* root, const FuncExpr* call) {
  auto* value = static_cast<Expr*>(linitial(call->args));
  Oid table = InvalidOid;
  List* columns = NIL;
  ListCell* cell;
  foreach (cell, searched_columns(value)) {
    const ColumnOrigin origin = trace_column(root, static_cast<Node*>(lfirst(cell)));
    if (!OidIsValid(origin.table) || (columns != NIL && origin.table != table)) return nullptr;
    table = origin.table;
    columns = lappend(columns, origin.expression);
  }
  if (columns == NIL || is_citus_table(table)) return nullptr;
  Expr* query = bind_query(root, value, static_cast<Expr*>(lsecond(call->args)));
  return query == nullptr ? nullptr
                          : ScoreCall::make(table, list_make1(list_make3(columns, value, query)));
}

void report_nothing_to_score() {
  ereport(
      ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
      errmsg("winnow.score needs a column of a table that this query level searches"),
      errhint("Add a condition such as column ||| 'words', call it inside the subquery that has "
              "one, or use winnow.score(column, query)."));
  pg_unreachable();
}

}  // namespace winnow
