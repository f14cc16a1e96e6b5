#include "planner/binding/traversal.hpp"

#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/branches.hpp"

extern "C" {
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

struct Traversal {
  void visit(Level* level) const;
  void visit_item(Level* level, int item) const;
  void rewrite(Node* node) const;
  static bool walk(Node* node, void* context);

  CallRewriter rewriter;
  Contents* contents;
  Site site;
  bool null_is_false;
};

void Traversal::rewrite(Node* node) const {
  const CallKind kind = kind_of(node);
  if (kind == CallKind::Other) return;
  contents->has_calls |= kind <= CallKind::Shorthand;
  contents->has_results |= kind <= CallKind::Shorthand && kind != CallKind::Search;
  contents->has_functions |= kind == CallKind::SqlFunction;
  contents->has_whole_rows |= kind == CallKind::WholeRow;
  if (Node* replacement = rewriter({node, kind, site, null_is_false})) {
    site.level->query->hasSubLinks |= checkExprHasSubLink(replacement);
    overwrite(node, replacement);
  }
}

bool Traversal::walk(Node* node, void* context) {
  if (node == nullptr || IsA(node, Query)) return false;
  Traversal here = *static_cast<Traversal*>(context);
  Level* level = here.site.level;
  Node** merge = WINNOW_MERGE_CONDITION(level->query);
  here.null_is_false |= node == level->query->havingQual || (merge != nullptr && node == *merge);

  Traversal below = here;
  below.null_is_false &=
      IsA(node, List) || IsA(node, RelabelType) || is_andclause(node) || is_orclause(node);
  if (IsA(node, FromExpr) || IsA(node, JoinExpr)) {
    const int join = IsA(node, JoinExpr) ? castNode(JoinExpr, node)->rtindex : 0;
    const bool is_numbered = join != 0 || node == as_node(level->query->jointree);
    below.site.place = is_numbered ? join : kAmongMergedJoins;
    below.null_is_false = true;
  } else if (IsA(node, PlaceHolderVar)) {
    below.site.place = kAmongMergedJoins;
  } else if (const SubLink* link = IsA(node, SubLink) ? castNode(SubLink, node) : nullptr) {
    Level* inner = level->enter(castNode(Query, link->subselect), here.site.place);
    // The planner simplifies an EXISTS's WHERE with the root of the query around it.
    inner->may_have_placeholders = link->subLinkType != EXISTS_SUBLINK;
    here.visit(inner);
  }
  expression_tree_walker(node, WINNOW_TREE_WALKER(&walk), &below);
  here.rewrite(node);
  return false;
}

void Traversal::visit_item(Level* level, int item) const {
  RangeTblEntry* entry = level->entry(item);
  // A table's only conditions are its policies.
  Traversal inside = {rewriter,
                      contents,
                      {level, entry->lateral ? item : kAboveJoins},
                      entry->rtekind == RTE_RELATION};
  // The planner simplifies functions before it has merged the level's subqueries.
  const bool allowed = level->may_have_placeholders;
  level->may_have_placeholders &= entry->rtekind != RTE_FUNCTION;
  range_table_entry_walker(entry, WINNOW_TREE_WALKER(&walk), &inside,
                           QTW_IGNORE_RT_SUBQUERIES | QTW_IGNORE_JOINALIASES);
  level->may_have_placeholders = allowed;
  if (entry->rtekind == RTE_FUNCTION) inside.rewrite(as_node(entry));

  if (entry->rtekind != RTE_SUBQUERY && entry->rtekind != RTE_CTE) return;
  const FromItem from(level, column_of(item));
  Level* inner = from.inner();
  if (inner != nullptr && inner->reader != nullptr && (from.cte == nullptr || !from.is_planned())) {
    visit(inner);
  }
}

// A WITH query with one reader is visited as that one's subquery. Once the planner has begun, WITH
// queries are planned, or copied to where they are read. The select list goes before the
// conditions, to which a call in it may add one.
void Traversal::visit(Level* level) const {
  check_stack_depth();
  ::Query* query = level->query;
  for (auto* cte : items_of<CommonTableExpr>(level->root == nullptr ? query->cteList : NIL)) {
    if (!has_one_reader(cte)) visit(level->enter(castNode(Query, cte->ctequery), kAboveJoins));
  }
  for (int item = 1; item <= list_length(query->rtable); ++item) visit_item(level, item);
  Traversal own = {rewriter, contents, {level, kAboveJoins}};
  query_tree_walker(query, WINNOW_TREE_WALKER(&walk), &own,
                    QTW_IGNORE_CTE_SUBQUERIES | QTW_IGNORE_RANGE_TABLE);
}

}  // namespace

CallKind kind_of(Node* node) {
  if (is_whole_row(node)) return CallKind::WholeRow;
  const bool is_item = IsA(node, RangeTblEntry);
  const Oid function = is_item ? function_of(castNode(RangeTblEntry, node)) : added_function(node);
  const SearchCatalog* catalog = OidIsValid(function) ? search_catalog() : nullptr;
  if (catalog == nullptr || is_bound_search(node)) return CallKind::Other;
  const Oid support = is_item ? InvalidOid : get_func_support(function);
  if (!OidIsValid(support)) {
    const Oid language = GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function));
    if (language != SQLlanguageId || IsA(node, ScalarArrayOpExpr)) return CallKind::Other;
    return is_item ? CallKind::SqlRows : CallKind::SqlFunction;
  }
  if (support == catalog->search_support) return CallKind::Search;
  if (support == catalog->score_support) return CallKind::Score;
  if (support == catalog->snippet_support) return CallKind::Snippet;
  const bool is_shorthand = IsA(node, OpExpr) && is_in_our_library(support);
  return is_shorthand ? CallKind::Shorthand : CallKind::Other;
}

Contents rewrite_calls(Level* level, CallRewriter rewriter) {
  Contents contents = {};
  Traversal{rewriter, &contents}.visit(level);
  return contents;
}

Node* make_stand_in(Node* expression) {
  return as_node(makeRelabelType(as_expr(expression), exprType(expression), exprTypmod(expression),
                                 exprCollation(expression), COERCE_EXPLICIT_CALL));
}

void overwrite(Node* node, Node* replacement) {
  static_assert(sizeof(FuncExpr) == sizeof(OpExpr) && sizeof(ScalarArrayOpExpr) == sizeof(OpExpr));
  static_assert(sizeof(RelabelType) <= sizeof(OpExpr) && sizeof(RelabelType) <= sizeof(Var));
  if (OidIsValid(added_function(node)) && OidIsValid(added_function(replacement))) {
    memcpy(node, replacement, sizeof(OpExpr));
  } else {
    memcpy(node, make_stand_in(replacement), sizeof(RelabelType));
  }
}

}  // namespace winnow
