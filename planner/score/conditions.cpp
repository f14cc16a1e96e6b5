#include "planner/score/conditions.hpp"

#include "am/pg/node_search.hpp"
#include "am/pg/versions.hpp"
#include "planner/binding/binding.hpp"
#include "planner/binding/query_level.hpp"
#include "planner/binding/table_analyzers.hpp"
#include "planner/score/call_scope.hpp"
#include "planner/score/join_tree.hpp"
#include "planner/score/level_notes.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

// Binding a condition simplifies it, which meets any call inside it and would start over. It may
// also run a function that plans statements of its own, so this says which statement is binding.
const PlannerGlobal* binding_conditions = nullptr;

class ConditionFinder {
 public:
  ConditionFinder(PlannerInfo* root, Index varno) : root_(root), varno_(static_cast<int>(varno)) {}

  void visit_join_tree(Node* tree);

  SearchConditions found() const { return found_; }

 private:
  void visit(Node* condition, bool negated, bool bound);
  void visit_leaf(Node* leaf, bool negated, bool bound);
  void visit_bound_leaf(Node* leaf, bool negated);
  bool is_of_the_table(Node* expression) const;

  PlannerInfo* root_;
  int varno_;
  SearchConditions found_{};
};

void ConditionFinder::visit_join_tree(Node* tree) {
  check_stack_depth();
  if (IsA(tree, FromExpr)) {
    ListCell* cell;
    foreach (cell, castNode(FromExpr, tree)->fromlist) {
      visit_join_tree(static_cast<Node*>(lfirst(cell)));
    }
    visit(castNode(FromExpr, tree)->quals, false, false);
  } else if (IsA(tree, JoinExpr)) {
    JoinExpr* join = castNode(JoinExpr, tree);
    visit_join_tree(join->larg);
    if (is_pulled_up_sublink(join) && !bms_is_member(varno_, relids_in(join->rarg))) return;
    visit_join_tree(join->rarg);
    visit(join->quals, false, false);
  }
}

// Each leaf is simplified alone. Simplifying the whole would drop or merge searches according to
// the values of parameters, and a generic plan would then score differently.
void ConditionFinder::visit(Node* condition, bool negated, bool bound) {
  if (condition == nullptr) return;
  check_stack_depth();
  const auto visit_part = [&](void* part, bool negates = false) {
    visit(static_cast<Node*>(part), negated != negates, bound);
  };
  ListCell* cell;
  switch (nodeTag(condition)) {
    case T_List:
      foreach (cell, castNode(List, condition)) visit_part(lfirst(cell));
      break;
    case T_BoolExpr:
      visit_part(castNode(BoolExpr, condition)->args, is_notclause(condition));
      break;
    case T_BooleanTest: {
      const BooleanTest* test = castNode(BooleanTest, condition);
      visit_part(test->arg, test->booltesttype != IS_TRUE && test->booltesttype != IS_NOT_FALSE);
      break;
    }
    case T_CoalesceExpr:
      visit_part(castNode(CoalesceExpr, condition)->args);
      break;
    case T_CaseExpr:
      foreach (cell, castNode(CaseExpr, condition)->args) {
        visit_part(lfirst_node(CaseWhen, cell)->result);
      }
      visit_part(castNode(CaseExpr, condition)->defresult);
      break;
    case T_OpExpr: {
      // A parameter's value must not decide whether a search counts, as a literal's does.
      const OpExpr* test = castNode(OpExpr, condition);
      if (test->opfuncid != F_BOOLEQ && test->opfuncid != F_BOOLNE) {
        return visit_leaf(condition, negated, bound);
      }
      visit_part(test->args,
                 list_member(test->args, makeBoolConst(test->opfuncid == F_BOOLNE, false)));
      break;
    }
    default:
      visit_leaf(condition, negated, bound);
  }
}

void ConditionFinder::visit_leaf(Node* leaf, bool negated, bool bound) {
  if (bound) return visit_bound_leaf(leaf, negated);
  const auto may_become_a_search = [](Oid function, void*) {
    return function >= FirstNormalObjectId;  // it may be inlined
  };
  if (!check_functions_in_node(leaf, may_become_a_search, nullptr)) return;

  WrittenSearch written;
  if (match_written_search(leaf, &written) &&
      is_of_the_table(in_table_columns(root_, reinterpret_cast<Node*>(written.left)))) {
    found_.any_written = true;
  }
  visit(bind_condition(root_, in_table_columns(root_, leaf)), negated, true);
}

void ConditionFinder::visit_bound_leaf(Node* leaf, bool negated) {
  BoundSearch search;
  WrittenSearch written;
  if (match_bound_search(leaf, &search) && is_of_the_table(reinterpret_cast<Node*>(search.left))) {
    found_.any_written = true;
    if (!negated) found_.clauses = lappend(found_.clauses, leaf);
  } else if (!negated && match_written_search(leaf, &written) &&
             is_of_the_table(reinterpret_cast<Node*>(written.left)) &&
             !can_tell_analyzers(believable_root(root_, leaf), written)) {
    // Late binding might still find its analyzer, but too late for it to count.
    report_unknown_analyzer(exprType(reinterpret_cast<Node*>(written.left)) == TEXTARRAYOID);
  }
}

bool ConditionFinder::is_of_the_table(Node* expression) const {
  int varno = 0;
  return bms_get_singleton_member(tables_in(expression), &varno) && varno == varno_;
}

SearchConditions conditions_in(PlannerInfo* root, FromExpr* tree, Index varno) {
  ConditionFinder finder(root, varno);
  const PlannerGlobal* const before = binding_conditions;
  binding_conditions = root->glob;
  PG_TRY();
  { finder.visit_join_tree(reinterpret_cast<Node*>(tree)); }
  PG_FINALLY();
  { binding_conditions = before; }
  PG_END_TRY();
  return finder.found();
}

// When the planner does away with a join or a one-row subquery, it moves the placeholders that were
// evaluated there, but not our copies.
bool has_stale_placeholder(PlannerInfo* root, List* clauses) {
  return any_node(clauses, [root](Node* node) {
    return IsA(node, PlaceHolderVar) && castNode(PlaceHolderVar, node)->phlevelsup == 0 &&
           !bms_is_subset(castNode(PlaceHolderVar, node)->phrels, relids_in(root->parse->jointree));
  });
}

// What is still being simplified must not be given a subplan.
void refuse_planned_words(const PlannerInfo* root, List* clauses) {
  if (root->simple_rel_array != nullptr ||
      !any_node(clauses, [](Node* node) { return IsA(node, SubPlan); })) {
    return;
  }
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("cannot score or highlight here a search whose words come from a subquery"),
          errhint("Compute the score or the snippet in a subquery that ends with OFFSET 0."));
}

// In RETURNING, a call about the old row searches the old row.
List* in_row_of(const CallSite& site, List* clauses) {
  clauses = static_cast<List*>(copyObjectImpl(clauses));
  ListCell* cell;
  foreach (cell, pull_vars_of_level(reinterpret_cast<Node*>(clauses), 0)) {
    if (IsA(lfirst(cell), Var) && lfirst_node(Var, cell)->varno == static_cast<int>(site.varno)) {
      WINNOW_COPY_ROW_VERSION(lfirst_node(Var, cell), castNode(Var, site.column));
    }
  }
  return clauses;
}

}  // namespace

bool locate_call(PlannerInfo* root, FuncExpr* call, CallSite* site) {
  auto* argument = static_cast<Node*>(linitial(call->args));
  if (root == nullptr || root->glob == binding_conditions) return false;
  const ::Query* query = believable_root(root, argument)->parse;
  if (query == nullptr || query->jointree == nullptr) return false;

  argument = in_table_columns(root, argument);
  int varno = 0;
  if (!bms_get_singleton_member(tables_in(argument), &varno)) return false;
  // A LATERAL subquery's placeholder may hold the column of another table than its own.
  const bool is_borrowed = any_node(argument, [varno](Node* node) {
    return IsA(node, Var) && castNode(Var, node)->varlevelsup == 0 &&
           castNode(Var, node)->varno != varno;
  });
  if (is_borrowed || !has_merged_its_subqueries(root)) return false;
  const RangeTblEntry* entry = rt_fetch(varno, root->parse->rtable);
  if (entry->rtekind != RTE_RELATION) return false;

  *site = {.call = call,
           .varno = static_cast<Index>(varno),
           .table = entry->relid,
           .column = first_column(argument)};
  return true;
}

SearchConditions search_conditions(PlannerInfo* root, const CallSite& site) {
  FromExpr* written = notes_on(root)->written;
  if (written == nullptr) written = root->parse->jointree;
  SearchConditions conditions = conditions_in(root, written, site.varno);
  if (has_stale_placeholder(root, conditions.clauses)) {
    conditions = conditions_in(root, root->parse->jointree, site.varno);
  }
  refuse_planned_words(root, conditions.clauses);
  if (static_cast<int>(site.varno) == root->parse->resultRelation && IsA(site.column, Var)) {
    conditions.clauses = in_row_of(site, conditions.clauses);
  }
  if (list_length(root->parse->rtable) == 1) return conditions;

  List* in_scope = clauses_in_scope(root, site, written, conditions.clauses);
  if (in_scope == NIL && conditions.clauses != NIL) conditions.any_written = false;
  conditions.clauses = in_scope;
  return conditions;
}

}  // namespace winnow
