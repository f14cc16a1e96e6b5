#include "planner/binding/traversal.hpp"

#include "am/pg/node_search.hpp"
#include "planner/binding/joins.hpp"

extern "C" {
#include "access/transam.h"
#include "miscadmin.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

Level* enter_with_query(Level* level, const CommonTableExpr* cte);

// Looks for it in `level`, which is `depth` levels inside the WITH, and further in.
bool find_reader(Level* with_query, const char* name, Level* level, Index depth) {
  check_stack_depth();
  const auto is_reference = [&](Node* node, Index below) {
    const auto* entry = reinterpret_cast<const RangeTblEntry*>(node);
    return IsA(node, RangeTblEntry) && entry->rtekind == RTE_CTE &&
           entry->ctelevelsup == depth + below && strcmp(entry->ctename, name) == 0;
  };
  for (int item = 1; item <= list_length(level->query->rtable); ++item) {
    RangeTblEntry* entry = level->entry(item);
    if (is_reference(as_node(entry), 0)) {
      with_query->reader = level;
      with_query->item = item;
      return true;
    }
    if (any_node_below(entry->subquery, is_reference)) {
      return find_reader(with_query, name, level->enter(entry->subquery, item, item), depth + 1);
    }
  }
  for (const CommonTableExpr* other : items_of<CommonTableExpr>(level->query->cteList)) {
    if (any_node_below(other->ctequery, is_reference)) {
      return find_reader(with_query, name, enter_with_query(level, other), depth + 1);
    }
  }
  return any_node_in_query(level->query, [&](Node* node) {
    Node* select = IsA(node, SubLink) ? castNode(SubLink, node)->subselect : nullptr;
    return any_node_below(select, is_reference) &&
           find_reader(with_query, name, level->enter(castNode(Query, select), kAboveJoins),
                       depth + 1);
  });
}

Level* enter_with_query(Level* level, const CommonTableExpr* cte) {
  Level* inner = level->enter(castNode(Query, cte->ctequery), kAboveJoins);
  if (cte->cterefcount == 1 && !cte->cterecursive) find_reader(inner, cte->ctename, level, 0);
  return inner;
}

class Traversal {
 public:
  Traversal(CallRewriter rewriter, FunctionInliner inliner)
      : rewriter_(rewriter), inliner_(inliner) {}

  void visit(Level* level) const;

 private:
  struct Context {
    const Traversal* traversal;
    Site site;
    bool null_is_false;
  };

  static Node* rewrite(Node* node, void* context);

  template <class T>
  void visit_field(T** field, Site site, bool is_condition = false) const {
    if (field == nullptr) return;  // this version of PostgreSQL has none
    const auto is_added = [](Oid function, void*) { return function >= FirstNormalObjectId; };
    const bool has_work = any_node(*field, [&](Node* node) {
      return IsA(node, SubLink) || is_whole_row(node) ||
             check_functions_in_node(node, is_added, nullptr);
    });
    Context context = {this, site, is_condition};
    if (has_work) *field = reinterpret_cast<T*>(rewrite(as_node(*field), &context));
  }

  void visit_item(Level* level, int item) const;
  void visit_changes(Site site) const;
  void visit_conditions(Level* level, Node* tree) const;

  CallRewriter rewriter_;
  FunctionInliner inliner_;
};

Node* Traversal::rewrite(Node* node, void* context) {
  if (node == nullptr || IsA(node, Query)) return node;
  const Context outer = *static_cast<Context*>(context);
  Level* level = outer.site.level;
  if (IsA(node, SubLink)) {
    const SubLink* link = castNode(SubLink, node);
    Level* inner = level->enter(castNode(Query, link->subselect), outer.site.place);
    // The planner simplifies an EXISTS's WHERE with the root of the query around it.
    inner->may_have_placeholders = link->subLinkType != EXISTS_SUBLINK;
    outer.traversal->visit(inner);
  }
  Context inner = outer;
  inner.null_is_false &= IsA(node, List) || is_andclause(node) || is_orclause(node);
  if (IsA(node, PlaceHolderVar)) inner.site.place = kAmongMergedJoins;
  node = expression_tree_mutator(node, WINNOW_TREE_MUTATOR(&rewrite), &inner);

  Node* replacement = outer.traversal->rewriter_(node, outer.site, outer.null_is_false);
  if (replacement == nullptr) return node;
  if (checkExprHasSubLink(replacement)) level->query->hasSubLinks = true;
  return replacement;
}

void Traversal::visit_item(Level* level, int item) const {
  RangeTblEntry* entry = level->entry(item);
  const Site site = {level, item};
  if (entry->rtekind == RTE_FUNCTION) {
    // The planner simplifies these before it has merged the level's subqueries.
    const bool allowed = std::exchange(level->may_have_placeholders, false);
    visit_field(&entry->functions, site);
    level->may_have_placeholders = allowed;
    if (inliner_ != nullptr && level->root == nullptr) inliner_(entry, level);
  }
  if (entry->rtekind == RTE_SUBQUERY && entry->subquery != nullptr) {
    visit(level->enter(entry->subquery, item, item));
  }
  visit_field(&entry->tablesample, site);
  visit_field(&entry->tablefunc, site);
  // Citus keeps numbers in this member of a table's entry.
  if (entry->rtekind == RTE_VALUES) visit_field(&entry->values_lists, site);
  for (Node*& policy : items_of(entry->securityQuals)) {
    visit_field(&policy, {level, kAboveJoins}, true);
  }
}

// The nodes that hold these expressions stay, since the planner may be in the middle of one.
void Traversal::visit_changes(Site site) const {
  const ::Query* query = site.level->query;
  for (WithCheckOption* check : items_of<WithCheckOption>(query->withCheckOptions)) {
    visit_field(&check->qual, site);
  }
  for (MergeAction* action : items_of<MergeAction>(query->mergeActionList)) {
    visit_field(&action->qual, site);
    visit_field(&action->targetList, site);
  }
  if (OnConflictExpr* conflict = query->onConflict) {
    visit_field(&conflict->arbiterElems, site);
    visit_field(&conflict->arbiterWhere, site);
    visit_field(&conflict->onConflictSet, site);
    visit_field(&conflict->onConflictWhere, site);
  }
}

void Traversal::visit_conditions(Level* level, Node* tree) const {
  check_stack_depth();
  if (IsA(tree, RangeTblRef)) return;
  for (Node* member : items_of(members_of(tree))) visit_conditions(level, member);
  const int join = IsA(tree, JoinExpr) ? castNode(JoinExpr, tree)->rtindex : 0;
  const bool is_numbered = join != 0 || tree == as_node(level->query->jointree);
  visit_field(&condition_of(tree), {level, is_numbered ? join : kAmongMergedJoins}, true);
}

// The select list goes before the conditions, to which a call in it may add one.
void Traversal::visit(Level* level) const {
  check_stack_depth();
  ::Query* query = level->query;
  const Site top = {level, kAboveJoins};
  // Once the planner has begun, they are planned, or copied to where they are read.
  for (auto* cte : items_of<CommonTableExpr>(level->root == nullptr ? query->cteList : NIL)) {
    visit(enter_with_query(level, cte));
  }
  for (int item = 1; item <= list_length(query->rtable); ++item) {
    visit_item(level, item);
    visit_field(WINNOW_GROUPING_EXPRESSIONS(level->entry(item)), top);
  }
  // A call in these may have the level return more.
  for (auto* target :
       items_of<TargetEntry>(list_concat_copy(query->targetList, query->returningList))) {
    visit_field(&target->expr, top);
  }
  visit_changes(top);
  visit_conditions(level, as_node(query->jointree));
  visit_field(WINNOW_MERGE_CONDITION(query), top, true);
  visit_field(&query->havingQual, top, true);
  visit_field(&query->limitOffset, top);
  visit_field(&query->limitCount, top);
  for (WindowClause* window : items_of<WindowClause>(query->windowClause)) {
    visit_field(&window->startOffset, top);
    visit_field(&window->endOffset, top);
  }
}

}  // namespace

void rewrite_calls(Level* level, CallRewriter rewriter, FunctionInliner inliner) {
  Traversal(rewriter, inliner).visit(level);
}

}  // namespace winnow
