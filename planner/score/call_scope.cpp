#include "planner/score/call_scope.hpp"

#include "am/pg/node_search.hpp"
#include "am/pg/versions.hpp"
#include "planner/score/join_tree.hpp"
#include "planner/score/level_notes.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

// Null unless the node calls the function, by name or through an operator.
Node* first_argument(Node* node, Oid function) {
  if (IsA(node, FuncExpr) && castNode(FuncExpr, node)->funcid == function) {
    return static_cast<Node*>(linitial(castNode(FuncExpr, node)->args));
  }
  if (IsA(node, OpExpr) && castNode(OpExpr, node)->opfuncid == function) return get_leftop(node);
  return nullptr;
}

// The support function is given a copy of the call, so this goes by the first argument and by where
// that was written. A view's call is copied to each place that reads it, and only the outer joins
// under those places tell the copies apart. Subqueries are not entered.
bool has_call(PlannerInfo* root, Node* expression, const CallSite& site) {
  auto* wanted = static_cast<Node*>(linitial(site.call->args));
  return any_node(expression, [&](Node* node) {
    Node* argument = first_argument(node, site.call->funcid);
    if (argument == nullptr || exprLocation(argument) != exprLocation(wanted)) return false;
    argument = in_table_columns(root, argument);
    return bms_equal(tables_in(argument), tables_in(site.column)) &&
           bms_equal(WINNOW_NULLING_JOINS(first_column(argument)),
                     WINNOW_NULLING_JOINS(site.column));
  });
}

// The same for a clause that is not done with. Its subplans' arguments wait until all are
// simplified.
bool awaits_call(PlannerInfo* root, void* clause, const CallSite& site) {
  return has_call(root, static_cast<Node*>(clause), site) &&
         (root->simple_rel_array != nullptr ||
          !any_node(clause, [](Node* node) { return IsA(node, SubPlan); }));
}

// The placeholders of this query level that its LATERAL subqueries read.
List* lateral_placeholders(PlannerInfo* root) {
  List* placeholders = NIL;
  ListCell* cell;
  foreach (cell, root->parse->rtable) {
    const RangeTblEntry* entry = lfirst_node(RangeTblEntry, cell);
    if (entry->rtekind != RTE_SUBQUERY || !entry->lateral) continue;
    ListCell* column;
    foreach (column, pull_vars_of_level(reinterpret_cast<Node*>(entry->subquery), 1)) {
      if (!IsA(lfirst(column), PlaceHolderVar)) continue;
      auto* placeholder = static_cast<Node*>(copyObjectImpl(lfirst(column)));
      const auto depth = static_cast<int>(castNode(PlaceHolderVar, placeholder)->phlevelsup);
      IncrementVarSublevelsUp(placeholder, -depth, 0);
      placeholders = lappend(placeholders, placeholder);
    }
  }
  return placeholders;
}

// The tables and outer joins whose output the call can read. That is all of them, unless the call
// is in a join's condition or came from a subquery under an outer join. A part of the query that
// lacks the call's table reads it laterally, and says nothing of the rest. Of calls that look
// alike, as a view's all do, the outputs' are rewritten first, then the conditions' from the
// innermost.
Relids scope_of(PlannerInfo* root, const CallSite& site) {
  Relids scope = relids_in(root->parse->jointree);
  const bool is_output = awaits_call(root, root->parse->targetList, site) ||
                         awaits_call(root, root->parse->returningList, site);
  const auto narrow = [&](Node* node) {
    Relids part = nullptr;
    if (IsA(node, PlaceHolderVar) && !is_envelope(root, node) && has_call(root, node, site)) {
      part = castNode(PlaceHolderVar, node)->phrels;
    } else if (!is_output && awaits_call(root, condition_of(node), site)) {
      part = relids_under(node);
    }
    if (bms_is_member(static_cast<int>(site.varno), part)) scope = part;
    return false;
  };
  any_node(lateral_placeholders(root), narrow);
  any_node_in_query(root->parse, narrow);
  return scope;
}

// A part that was a LATERAL subquery can also read whatever its own conditions do.
Relids with_lateral_reads(PlannerInfo* root, Relids scope, FromExpr* written, Index varno) {
  Relids all = relids_in(root->parse->jointree);
  if (bms_equal(scope, all)) return scope;
  Relids reads = nullptr;
  any_node(written, [&](Node* node) {
    if (condition_of(node) == nullptr) return false;
    Relids part = bms_int_members(relids_under(node), all);
    if (bms_is_member(static_cast<int>(varno), part) && bms_is_subset(part, scope)) {
      reads = bms_join(reads, pull_varnos(root, condition_of(node)));
    }
    return false;
  });
  return bms_union(scope, bms_intersect(reads, all));
}

// The tables whose Vars say that they are above the join. Those of a MERGE's target never do.
Relids marked_by(const PlannerInfo* root, const JoinExpr* join) {
  return bms_del_member(nullable_side(join), root->parse->resultRelation);
}

// An outer join that could make the call's column null, and has not, lies above the call.
Relids without_joins_above(const PlannerInfo* root, Relids scope, const CallSite& site,
                           List* outer_joins) {
  ListCell* cell;
  foreach (cell, outer_joins) {
    const JoinExpr* join = lfirst_node(JoinExpr, cell);
    if (bms_is_member(static_cast<int>(site.varno), marked_by(root, join)) &&
        !bms_is_member(join->rtindex, WINNOW_NULLING_JOINS(site.column))) {
      scope = bms_del_member(bms_copy(scope), join->rtindex);
    }
  }
  return scope;
}

// Marks the clause's Vars with the outer joins that lie under the call rather than under the
// clause. The planner may have weakened or dropped a join since the clause was written.
Node* as_seen_from(const PlannerInfo* root, Relids scope, Node* clause, Relids written,
                   List* outer_joins) {
  clause = WINNOW_REMOVE_NULLING_JOINS(clause, bms_difference(written, scope), nullptr);
  ListCell* cell;
  foreach (cell, outer_joins) {
    const JoinExpr* join = lfirst_node(JoinExpr, cell);
    if (!bms_is_member(join->rtindex, scope)) continue;
    Relids self = bms_make_singleton(join->rtindex);
    Relids nullable = marked_by(root, join);
    clause = WINNOW_REMOVE_NULLING_JOINS(clause, self, bms_union(nullable, self));
    if (nullable == nullptr) continue;  // which would stand for every table
    clause = WINNOW_ADD_NULLING_JOINS(clause, nullable, self);
  }
  return clause;
}

}  // namespace

List* clauses_in_scope(PlannerInfo* root, const CallSite& site, FromExpr* written, List* clauses) {
  List* outer_joins = outer_joins_in(root->parse->jointree);
  Relids scope = with_lateral_reads(root, scope_of(root, site), written, site.varno);
  scope = without_joins_above(root, scope, site, outer_joins);
  List* in_scope = NIL;
  ListCell* cell;
  foreach (cell, clauses) {
    auto* clause = static_cast<Node*>(lfirst(cell));
    if (!bms_is_subset(tables_in(clause), scope)) continue;
    in_scope =
        lappend(in_scope, as_seen_from(root, scope, clause, relids_in(written), outer_joins));
  }
  return in_scope;
}

}  // namespace winnow
