#include "planner/binding/branches.hpp"

#include <algorithm>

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

List*& targets_of(::Query* query) {
  return query->commandType == CMD_SELECT ? query->targetList : query->returningList;
}

// The columns that are only sorted or grouped by come last.
List* outputs_of(::Query* query) {
  List* outputs = NIL;
  for (const TargetEntry* target : items_of<TargetEntry>(targets_of(query))) {
    if (!target->resjunk) outputs = lappend(outputs, target->expr);
  }
  return outputs;
}

CommonTableExpr* find_cte(const Level* owner, const char* name) {
  for (auto* cte : items_of<CommonTableExpr>(owner == nullptr ? NIL : owner->query->cteList)) {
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
  List*& targets = targets_of(query);
  TargetEntry* added = makeTargetEntry(as_expr(expression), 0, pstrdup(kAddedName), false);
  targets = list_insert_nth(targets, list_length(outputs_of(query)), added);
  AttrNumber number = 0;
  for (TargetEntry* target : items_of<TargetEntry>(targets)) target->resno = ++number;
  query->hasSubLinks |= checkExprHasSubLink(expression);
}

// The planner's copy of a subquery in an expression shares these lists, so none changes in place.
List* with_added_name(const List* names) {
  return lappend(list_copy(names), makeString(pstrdup(kAddedName)));
}

void append_name(RangeTblEntry* entry) {
  entry->eref = makeAlias(entry->eref->aliasname, with_added_name(entry->eref->colnames));
}

void append_type(List** types, List** modifiers, List** collations, const Var* column) {
  *types = lappend_oid(list_copy(*types), column->vartype);
  *modifiers = lappend_int(list_copy(*modifiers), column->vartypmod);
  *collations = lappend_oid(list_copy(*collations), column->varcollid);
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

void widen_with_query(CommonTableExpr* cte, ::Query* definer, const Var* column) {
  cte->ctecolnames = with_added_name(cte->ctecolnames);
  append_type(&cte->ctecoltypes, &cte->ctecoltypmods, &cte->ctecolcollations, column);
  any_node_below(definer, [&](Node* node, Index below) {
    auto* reader = reinterpret_cast<RangeTblEntry*>(node);
    if (IsA(node, RangeTblEntry) && reader->rtekind == RTE_CTE &&
        reader->ctelevelsup + 1 == below && strcmp(reader->ctename, cte->ctename) == 0) {
      append_name(reader);
      append_type(&reader->coltypes, &reader->coltypmods, &reader->colcollations, column);
    }
    return false;
  });
}

}  // namespace

FromItem::FromItem(void* expression, Level* level, bool follows_recursion)
    : level_(level), column_(only_source(without_aliases(expression, level))) {
  check_stack_depth();
  CHECK_FOR_INTERRUPTS();
  if (column_ == nullptr || (entry_ = entry_of(column_, level)) == nullptr) return;
  owner_ = level->up(column_->varlevelsup);
  const int item = column_->varno;
  const int depth = -static_cast<int>(column_->varlevelsup);
  if (entry_->rtekind == RTE_SUBQUERY && entry_->inh) {
    for (AppendRelInfo* link : owner_->union_links()) {
      if (static_cast<int>(link->parent_relid) != item) continue;
      merged_ = lappend(merged_, link);
      branches_ = append_copy(branches_, Branch{owner_, link->translated_vars, depth});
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
  if (inner->query->setOperations == nullptr) {
    branches_ = append_copy(branches_, Branch{inner, outputs_of(inner->query), depth});
    return;
  }
  operations_ = lappend(operations_, inner->query);
  any_node(inner->query->setOperations, [&](Node* node) {
    const int leaf = IsA(node, RangeTblRef) ? castNode(RangeTblRef, node)->rtindex : 0;
    if (leaf != 0) add_branches(inner->enter(inner->entry(leaf)->subquery, leaf, leaf), depth + 1);
    return false;
  });
}

bool FromItem::may_be_null_extended() const {
  return winnow::may_be_null_extended(owner_->query, column_->varno);
}

// Only a subquery of the expression's own level can be made LATERAL.
Node* FromItem::move_into(const Branch* branch, void* expression) const {
  const auto levels_up = static_cast<int>(column_->varlevelsup);
  const int item = column_->varno;
  Node* original = without_aliases(expression, level_);
  if (reads_only(original, column_)) {
    return substitute(shifted(original, -levels_up), item, 0, branch->outputs);
  }
  if (cte_ != nullptr || merged_ != NIL || levels_up > 0 || contain_aggs_of_level(original, 0) ||
      contain_windowfuncs(original)) {
    return nullptr;
  }
  Node* moved = substitute(shifted(original, branch->depth), item, branch->depth, branch->outputs);
  return moved != nullptr && fit_to_place(moved, branch->depth, owner_, item) ? moved : nullptr;
}

// What the item returns already serves too, which is all that a planned one has to offer.
Node* FromItem::move_out(void* expression) const {
  const Branch* branch = branches().front();
  const Var no_item = {};
  bool has_all = true;
  Node* moved = rewrite_nodes(expression, [&](Node* node) -> Node* {
    if (IsA(node, List) || IsA(node, CaseWhen)) return nullptr;  // these are no expressions
    if (reads_only(node, &no_item)) return node;
    if (IsA(node, Var) && castNode(Var, node)->varlevelsup > 0 && cte_ == nullptr) {
      return shifted(node, -branch->depth);
    }
    const bool is_whole = IsA(node, Var) || IsA(node, SubLink) || IsA(node, WindowFunc);
    if (!is_whole && (can_grow() || !list_member(branch->outputs, node))) return nullptr;
    Node* output = can_grow() ? add_output(list_make1(node)) : find_output(list_make1(node));
    has_all &= output != nullptr;
    return output != nullptr ? output : node;
  });
  return has_all ? moved : nullptr;
}

bool FromItem::mixes_rows() const {
  const auto mixes = [](const Branch* branch) { return !keeps_every_row(branch->level->query); };
  return (cte_ != nullptr && cte_->cterecursive) ||
         !std::ranges::all_of(items_of<::Query>(operations_), keeps_every_row) ||
         (merged_ == NIL && std::ranges::any_of(branches(), mixes));
}

bool FromItem::is_planned() const {
  if (cte_ != nullptr) return owner_->up(entry_->ctelevelsup)->root != nullptr;
  return branches_ != NIL && owner_->root != nullptr && owner_->root->simple_rel_array != nullptr;
}

// Only the hook's pass comes back to put whole rows right. A WITH query may have other readers.
bool FromItem::can_grow() const {
  const auto is_its_whole_row = [this](Node* node, Index below) {
    return is_whole_row(node) &&
           (cte_ != nullptr || (castNode(Var, node)->varno == column_->varno &&
                                castNode(Var, node)->varlevelsup + 1 == below));
  };
  return !is_planned() &&
         !(owner_->is_late() &&
           any_node_below(owner_->up(entry_->ctelevelsup)->query, is_its_whole_row));
}

// An item may have grown since its branches were listed.
List* FromItem::current_outputs(int branch) const {
  return merged_ == NIL ? outputs_of(branches()[branch]->level->query)
                        : list_nth_node(AppendRelInfo, merged_, branch)->translated_vars;
}

Var* FromItem::output_at(int position, Node* expression) const {
  return column_beside(column_, static_cast<AttrNumber>(position + 1), exprType(expression),
                       exprTypmod(expression), exprCollation(expression));
}

Node* FromItem::find_output(List* expressions) const {
  const List* firsts = current_outputs(0);
  for (int position = 0; position < list_length(firsts); ++position) {
    bool is_there = equal(list_nth(firsts, position), linitial(expressions));
    for (int i = 1; i < list_length(branches_) && is_there; ++i) {
      is_there = equal(list_nth(current_outputs(i), position), list_nth(expressions, i));
    }
    if (is_there) return as_node(output_at(position, as_node(linitial(expressions))));
  }
  return nullptr;
}

Node* FromItem::add_output(List* expressions) const {
  if (owner_->has_fixed_columns) return nullptr;
  // Equal calls must stay equal, for GROUP BY and ORDER BY.
  if (Node* output = find_output(expressions)) return output;
  if (mixes_rows()) return nullptr;
  if (!can_grow()) {
    const bool can_move = list_length(branches_) == 1 && !may_be_null_extended();
    return can_move ? move_out(linitial(expressions)) : nullptr;
  }
  Var* added = output_at(list_length(current_outputs(0)), as_node(linitial(expressions)));
  for (int i = 0; i < list_length(branches_); ++i) {
    Node* expression = as_node(list_nth(expressions, i));
    if (merged_ == NIL) {
      append_output(branches()[i]->level->query, expression);
    } else {
      AppendRelInfo* link = list_nth_node(AppendRelInfo, merged_, i);
      link->translated_vars = lappend(link->translated_vars, expression);
      owner_->query->hasSubLinks |= checkExprHasSubLink(expression);
    }
  }
  for (::Query* operation : items_of<::Query>(operations_)) widen_operation(operation, added);
  if (cte_ != nullptr) {
    widen_with_query(cte_, owner_->up(entry_->ctelevelsup)->query, added);
  } else {
    append_name(entry_);
    forget_row_type(owner_->query, entry_);
  }
  return as_node(added);
}

// A UNION ALL may have hundreds of branches that each ask, so this looks at no other.
Node* move_inward(Level* inner, Node* expression) {
  const Level* whole = item_level(inner);
  FromItem item;
  item.column_ = makeVar(whole->item, 1, InvalidOid, -1, InvalidOid, 0);
  item.owner_ = item.level_ = whole->reader;
  const RangeTblEntry* entry = entry_of(item.column_, item.owner_);
  if (entry->rtekind == RTE_CTE) {
    item.cte_ = find_cte(item.owner_->up(entry->ctelevelsup), entry->ctename);
  }
  Branch branch = {inner, outputs_of(inner->query), 0};
  while (item.cte_ == nullptr && inner->up(branch.depth) != item.owner_) ++branch.depth;
  return item.move_into(&branch, expression);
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
