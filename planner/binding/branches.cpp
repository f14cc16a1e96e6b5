#include "planner/binding/branches.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/joins.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

constexpr const char* kAddedName = "?winnow?";

int original_width(const RangeTblEntry* entry) {
  const List* names = entry->eref->colnames;
  int width = list_length(names);
  while (width > 0 && strcmp(strVal(list_nth(names, width - 1)), kAddedName) == 0) --width;
  return width;
}

// The columns that are only sorted or grouped by come last.
List* outputs_of(const ::Query* query) {
  List* outputs = NIL;
  ListCell* cell;
  foreach (cell, query->commandType == CMD_SELECT ? query->targetList : query->returningList) {
    const TargetEntry* target = lfirst_node(TargetEntry, cell);
    if (!target->resjunk) outputs = lappend(outputs, target->expr);
  }
  return outputs;
}

CommonTableExpr* find_cte(const Level* owner, const char* name) {
  ListCell* cell;
  foreach (cell, owner == nullptr ? NIL : owner->query->cteList) {
    CommonTableExpr* cte = lfirst_node(CommonTableExpr, cell);
    if (strcmp(cte->ctename, name) == 0) return cte;
  }
  return nullptr;
}

// Replaces the columns of `item`, which is `depth` levels up, by its outputs.
Node* substitute(Node* expression, int item, int depth, const List* outputs) {
  struct Context {
    const List* outputs;
    int depth;
    bool has_all;
  } context = {outputs, depth, true};
  const auto output_for = [](Var* column, replace_rte_variables_context* replacing) -> Node* {
    auto& known = *static_cast<Context*>(replacing->callback_arg);
    known.has_all &= column->varattno >= 1 && column->varattno <= list_length(known.outputs);
    if (!known.has_all) return reinterpret_cast<Node*>(column);
    return shifted(list_nth(known.outputs, column->varattno - 1),
                   static_cast<int>(column->varlevelsup) - known.depth);
  };
  bool has_sublinks = false;
  expression = replace_rte_variables(expression, item, depth, output_for, &context, &has_sublinks);
  return context.has_all ? expression : nullptr;
}

// Whether it means the same at any level, but for the columns of one item.
bool reads_only(Node* node, const Var* item) {
  return !any_node_below(node, [item](Node* part, Index below) {
    if (IsA(part, RangeTblEntry)) return castNode(RangeTblEntry, part)->rtekind == RTE_CTE;
    if (IsA(part, PlaceHolderVar) || IsA(part, GroupingFunc)) return true;
    if (IsA(part, Aggref)) return castNode(Aggref, part)->agglevelsup >= below;
    if (IsA(part, WindowFunc)) return below == 0;
    if (!IsA(part, Var) || castNode(Var, part)->varlevelsup < below) return false;
    return castNode(Var, part)->varlevelsup != item->varlevelsup + below ||
           castNode(Var, part)->varno != item->varno;
  });
}

bool keeps_every_row(const ::Query* query) {
  if (query->setOperations != nullptr) {
    return !any_node(query->setOperations, [](Node* node) {
      const auto* operation = reinterpret_cast<const SetOperationStmt*>(node);
      return IsA(node, SetOperationStmt) && (operation->op != SETOP_UNION || !operation->all);
    });
  }
  return (query->distinctClause == NIL || query->hasDistinctOn) && !query->hasAggs &&
         query->groupClause == NIL && query->groupingSets == NIL && query->havingQual == nullptr;
}

// Before the columns that are only sorted by, which nothing refers to by number.
void append_output(::Query* query, Node* expression) {
  List*& targets = query->commandType == CMD_SELECT ? query->targetList : query->returningList;
  TargetEntry* added =
      makeTargetEntry(reinterpret_cast<Expr*>(expression), 0, pstrdup(kAddedName), false);
  targets = list_insert_nth(targets, list_length(outputs_of(query)), added);
  ListCell* cell;
  foreach (cell, targets) {
    lfirst_node(TargetEntry, cell)->resno =
        static_cast<AttrNumber>(foreach_current_index(cell) + 1);
  }
  query->hasSubLinks |= checkExprHasSubLink(expression);
}

void append_name(RangeTblEntry* entry) {
  entry->eref->colnames = lappend(entry->eref->colnames, makeString(pstrdup(kAddedName)));
}

void append_type(List** types, List** modifiers, List** collations, const Var* column) {
  *types = lappend_oid(*types, column->vartype);
  *modifiers = lappend_int(*modifiers, column->vartypmod);
  *collations = lappend_oid(*collations, column->varcollid);
}

// The planner takes the type of a subquery's whole row from the view or function that it was. The
// view's lock and privileges go to an entry that nothing reads.
void forget_row_type(::Query* query, RangeTblEntry* entry) {
  RangeTblEntry* view = makeNode(RangeTblEntry);
  *view = *entry;
  if (WINNOW_TAKE_PRIVILEGE_CHECK(entry)) {
    view->rtekind = RTE_RELATION;
    view->subquery = nullptr;
    view->inh = view->lateral = view->security_barrier = false;
    query->rtable = lappend(query->rtable, copyObjectImpl(view));
  }
  entry->relid = InvalidOid;
  entry->functions = NIL;
}

// A set operation's own columns stand for those of its first branch.
void widen_operation(::Query* query, const Var* column) {
  int first = 0;
  any_node(query->setOperations, [&](Node* node) {
    if (IsA(node, SetOperationStmt)) {
      SetOperationStmt* step = castNode(SetOperationStmt, node);
      append_type(&step->colTypes, &step->colTypmods, &step->colCollations, column);
    } else if (IsA(node, RangeTblRef)) {
      if (first == 0) first = castNode(RangeTblRef, node)->rtindex;
      append_name(rt_fetch(castNode(RangeTblRef, node)->rtindex, query->rtable));
    }
    return false;
  });
  append_output(query, reinterpret_cast<Node*>(makeVar(first, column->varattno, column->vartype,
                                                       column->vartypmod, column->varcollid, 0)));
}

}  // namespace

FromItem::FromItem(const Var* column, Level* level, bool follows_recursion)
    : column_(column), owner_(level->up(column->varlevelsup)), entry_(entry_of(column, level)) {
  CHECK_FOR_INTERRUPTS();
  if (entry_ == nullptr) return;
  const int item = column->varno;
  const int depth = -static_cast<int>(column->varlevelsup);
  if (entry_->rtekind == RTE_SUBQUERY && entry_->inh) {
    ListCell* cell;
    foreach (cell, owner_->root == nullptr ? NIL : owner_->root->append_rel_list) {
      AppendRelInfo* link = lfirst_node(AppendRelInfo, cell);
      if (static_cast<int>(link->parent_relid) != item) continue;
      merged_ = lappend(merged_, link);
      branches_ = lappend(
          branches_, new (palloc(sizeof(Branch))) Branch{owner_, link->translated_vars, depth});
    }
  } else if (entry_->rtekind == RTE_SUBQUERY && entry_->subquery != nullptr) {
    add_branches(owner_->enter(entry_->subquery, item, item), depth + 1);
  } else if (entry_->rtekind == RTE_CTE && (follows_recursion || !entry_->self_reference)) {
    Level* definer = owner_->up(entry_->ctelevelsup);
    cte_ = find_cte(definer, entry_->ctename);
    if (cte_ != nullptr) {
      add_branches(definer->enter(castNode(Query, cte_->ctequery), kAboveJoins), 0);
    }
  }
}

void FromItem::add_branches(Level* inner, int depth) {
  check_stack_depth();
  if (inner->query->setOperations != nullptr) {
    operations_ = lappend(operations_, inner->query);
    return add_leaves(inner, inner->query->setOperations, depth);
  }
  branches_ = lappend(branches_,
                      new (palloc(sizeof(Branch))) Branch{inner, outputs_of(inner->query), depth});
}

void FromItem::add_leaves(Level* operation, Node* tree, int depth) {
  check_stack_depth();
  if (IsA(tree, SetOperationStmt)) {
    add_leaves(operation, castNode(SetOperationStmt, tree)->larg, depth);
    return add_leaves(operation, castNode(SetOperationStmt, tree)->rarg, depth);
  }
  const int leaf = castNode(RangeTblRef, tree)->rtindex;
  ::Query* query = rt_fetch(leaf, operation->query->rtable)->subquery;
  add_branches(operation->enter(query, leaf, leaf), depth + 1);
}

// Only a subquery of the expression's own level can be made LATERAL.
Node* FromItem::move_into(const Branch& branch, void* expression) const {
  const auto levels_up = static_cast<int>(column_->varlevelsup);
  auto* original = static_cast<Node*>(expression);
  if (reads_only(original, column_)) {
    return substitute(shifted(original, -levels_up), column_->varno, 0, branch.outputs);
  }
  if (cte_ != nullptr || merged_ != NIL || levels_up > 0 || contain_aggs_of_level(original, 0) ||
      contain_windowfuncs(original)) {
    return nullptr;
  }
  Node* moved =
      substitute(shifted(original, branch.depth), column_->varno, branch.depth, branch.outputs);
  const bool fits = moved != nullptr && fit_to_place(moved, branch.depth, owner_, column_->varno);
  return fits ? moved : nullptr;
}

bool FromItem::mixes_rows() const {
  bool keeps_rows = cte_ == nullptr || !cte_->cterecursive;
  ListCell* cell;
  foreach (cell, operations_) keeps_rows &= keeps_every_row(lfirst_node(Query, cell));
  for (int i = 0; merged_ == NIL && i < list_length(branches_); ++i) {
    keeps_rows &= keeps_every_row(branch(i).level->query);
  }
  return !keeps_rows;
}

bool FromItem::is_planned() const {
  if (cte_ != nullptr) return owner_->up(entry_->ctelevelsup)->root != nullptr;
  return branches_ != NIL && owner_->root != nullptr && owner_->root->simple_rel_array != nullptr;
}

// A WITH query may have other readers.
bool FromItem::shows_whole_row() const {
  return any_node_below(owner_->up(entry_->ctelevelsup)->query, [this](Node* node, Index below) {
    return is_whole_row(node) &&
           (cte_ != nullptr || (castNode(Var, node)->varno == column_->varno &&
                                castNode(Var, node)->varlevelsup + 1 == below));
  });
}

// An expression of the only branch, computed from what that returns already. Null if it cannot be.
Node* FromItem::from_outputs(Node* expression) const {
  if (list_length(branches_) > 1 || may_be_null_extended(owner_->query, column_->varno)) {
    return nullptr;
  }
  const List* outputs = branch(0).outputs;
  const Var no_item = {};
  bool has_all = true;
  expression = rewrite_nodes(expression, [&](Node* node) -> Node* {
    if (IsA(node, List) || IsA(node, CaseWhen)) return nullptr;  // these are no expressions
    if (reads_only(node, &no_item)) return node;
    for (int i = 0; i < list_length(outputs); ++i) {
      if (!equal(node, list_nth(outputs, i))) continue;
      return as_node(column_beside(column_, static_cast<AttrNumber>(i + 1), exprType(node),
                                   exprTypmod(node), exprCollation(node)));
    }
    has_all &= !IsA(node, Var) && !IsA(node, SubLink) && !IsA(node, WindowFunc);
    return nullptr;
  });
  return has_all ? expression : nullptr;
}

Node* FromItem::add_output(List* expressions) const {
  if (owner_->has_fixed_columns) return nullptr;
  auto* first = static_cast<Node*>(linitial(expressions));
  const auto output = [&](int position) {
    return column_beside(column_, static_cast<AttrNumber>(position + 1), exprType(first),
                         exprTypmod(first), exprCollation(first));
  };
  // Equal calls must stay equal, for GROUP BY and ORDER BY.
  for (int position = 0; position < list_length(branch(0).outputs); ++position) {
    bool is_there = true;
    for (int i = 0; i < list_length(branches_) && is_there; ++i) {
      is_there = equal(list_nth(branch(i).outputs, position), list_nth(expressions, i));
    }
    if (is_there) return as_node(output(position));
  }
  if (mixes_rows()) return nullptr;
  // Only the hook's pass comes back to put whole rows right.
  if (is_planned() || (owner_->is_late() && shows_whole_row())) return from_outputs(first);

  // The item may have grown since its branches were listed.
  Var* added =
      output(list_length(merged_ == NIL ? outputs_of(branch(0).level->query)
                                        : linitial_node(AppendRelInfo, merged_)->translated_vars));
  for (int i = 0; i < list_length(branches_); ++i) {
    auto* expression = static_cast<Node*>(list_nth(expressions, i));
    if (merged_ == NIL) {
      append_output(branch(i).level->query, expression);
    } else {
      AppendRelInfo* link = list_nth_node(AppendRelInfo, merged_, i);
      link->translated_vars = lappend(link->translated_vars, expression);
      owner_->query->hasSubLinks |= checkExprHasSubLink(expression);
    }
  }
  ListCell* cell;
  foreach (cell, operations_) widen_operation(lfirst_node(Query, cell), added);
  if (cte_ == nullptr) {
    append_name(entry_);
    forget_row_type(owner_->query, entry_);
    return as_node(added);
  }
  cte_->ctecolnames = lappend(cte_->ctecolnames, makeString(pstrdup(kAddedName)));
  append_type(&cte_->ctecoltypes, &cte_->ctecoltypmods, &cte_->ctecolcollations, added);
  any_node_below(owner_->up(entry_->ctelevelsup)->query, [&](Node* node, Index below) {
    auto* reader = reinterpret_cast<RangeTblEntry*>(node);
    if (IsA(node, RangeTblEntry) && reader->rtekind == RTE_CTE &&
        reader->ctelevelsup + 1 == below && strcmp(reader->ctename, cte_->ctename) == 0) {
      append_name(reader);
      append_type(&reader->coltypes, &reader->coltypmods, &reader->colcollations, added);
    }
    return false;
  });
  return as_node(added);
}

// A UNION ALL may have hundreds of branches that each ask, so this looks at no other.
Node* move_inward(Level* inner, Node* expression) {
  const Level* whole = item_level(inner);
  FromItem item;
  item.column_ = makeVar(whole->item, 1, InvalidOid, -1, InvalidOid, 0);
  item.owner_ = whole->reader;
  const RangeTblEntry* entry = entry_of(item.column_, item.owner_);
  if (entry->rtekind == RTE_CTE) {
    item.cte_ = find_cte(item.owner_->up(entry->ctelevelsup), entry->ctename);
  }
  Branch branch = {inner, outputs_of(inner->query), 0};
  while (item.cte_ == nullptr && inner->up(branch.depth) != item.owner_) ++branch.depth;
  return item.move_into(branch, expression);
}

bool reads_own_column(Node* expression, const RangeTblEntry* entry, int item) {
  return any_node_below(expression, [&](Node* node, Index below) {
    const auto* column = reinterpret_cast<const Var*>(node);
    return IsA(node, Var) && column->varno == item && column->varlevelsup == below &&
           column->varattno <= original_width(entry);
  });
}

Node* original_row(Node* node, Level* level) {
  RangeTblEntry* entry = is_whole_row(node) ? entry_of(castNode(Var, node), level) : nullptr;
  if (entry == nullptr || (entry->rtekind != RTE_SUBQUERY && entry->rtekind != RTE_CTE) ||
      original_width(entry) == list_length(entry->eref->colnames)) {
    return nullptr;
  }
  const Var* whole = castNode(Var, node);
  List* names = NIL;
  List* columns = NIL;
  WINNOW_EXPAND_COLUMNS(entry, &names, &columns);
  RowExpr* row = makeNode(RowExpr);
  row->args = castNode(List, in_row_of(whole, as_node(columns)));
  row->args = list_truncate(row->args, original_width(entry));
  row->colnames = whole->vartype == RECORDOID ? list_truncate(names, original_width(entry)) : NIL;
  row->row_typeid = whole->vartype;
  row->row_format = COERCE_IMPLICIT_CAST;
  row->location = whole->location;
  if (!may_be_null_extended(level->up(whole->varlevelsup)->query, whole->varno))
    return as_node(row);
  Node* is_there = make_null_test(column_beside(whole, InvalidAttrNumber, RECORDOID), IS_NOT_NULL);
  return make_case(list_make1(is_there), list_make1(row), nullptr);
}

}  // namespace winnow
