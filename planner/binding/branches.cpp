#include "planner/binding/branches.hpp"

#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/joins.hpp"
#include "planner/binding/traversal.hpp"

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

// Replaces the columns of `item`, which is `depth` levels up, by its outputs.
Node* substitute(Node* expression, int item, int depth, List* outputs) {
  const auto output_for = [](Var* column, replace_rte_variables_context* context) {
    const auto& known = *static_cast<Branch*>(context->callback_arg);
    return shifted(list_nth(known.outputs, column->varattno - 1),
                   static_cast<int>(column->varlevelsup) - known.depth);
  };
  Branch known = {.outputs = outputs, .depth = depth};
  bool has_sublinks = false;
  return replace_rte_variables(expression, item, depth, output_for, &known, &has_sublinks);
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

bool mixes_rows_of(const ::Query* query) {
  if (query->setOperations == nullptr) {
    return (query->distinctClause != NIL && !query->hasDistinctOn) || query->hasAggs ||
           query->groupClause != NIL || query->groupingSets != NIL || query->havingQual != nullptr;
  }
  return any_node(query->setOperations, [query](Node* node) {
    if (IsA(node, RangeTblRef)) {
      return mixes_rows_of(rt_fetch(castNode(RangeTblRef, node)->rtindex, query->rtable)->subquery);
    }
    return castNode(SetOperationStmt, node)->op != SETOP_UNION ||
           !castNode(SetOperationStmt, node)->all;
  });
}

List* list_branches(Level* level, int depth, List* branches) {
  Node* operation = level->query->setOperations;
  if (operation == nullptr) {
    return append_copy(branches, Branch{level, outputs_of(level->query), depth});
  }
  any_node(operation, [&](Node* node) {
    if (const int leaf = IsA(node, RangeTblRef) ? castNode(RangeTblRef, node)->rtindex : 0) {
      Level* inner = level->enter(level->entry(leaf)->subquery, leaf, leaf);
      branches = list_branches(inner, depth + 1, branches);
    }
    return false;
  });
  return branches;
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

// Gives each SELECT in the query the next of the outputs. A set operation's own columns stand for
// those of its first branch.
void widen(::Query* query, Node*** outputs, Var* column) {
  Node* own = query->setOperations == nullptr ? *(*outputs)++ : nullptr;
  any_node(query->setOperations, [&](Node* node) {
    if (IsA(node, SetOperationStmt)) {
      SetOperationStmt* step = castNode(SetOperationStmt, node);
      append_type(&step->colTypes, &step->colTypmods, &step->colCollations, column);
      return false;
    }
    const int leaf = castNode(RangeTblRef, node)->rtindex;
    widen(rt_fetch(leaf, query->rtable)->subquery, outputs, column);
    append_name(rt_fetch(leaf, query->rtable));
    if (own == nullptr) own = in_row_of(column_of(leaf), as_node(column));
    return false;
  });
  append_output(query, own);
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

// Only the hook's pass comes back to put whole rows right. A WITH query may have other readers.
bool can_grow(const FromItem& item) {
  const auto is_its_whole_row = [&](Node* node, Index below) {
    return is_whole_row(node) &&
           (item.cte != nullptr || (castNode(Var, node)->varno == item.column->varno &&
                                    castNode(Var, node)->varlevelsup + 1 == below));
  };
  return !item.is_planned() &&
         !(item.owner->is_late() &&
           any_node_below(item.owner->up(item.entry->ctelevelsup)->query, is_its_whole_row));
}

Var* output_at(const FromItem& item, int position, Node* output) {
  return column_beside(item.column, static_cast<AttrNumber>(position + 1), exprType(output),
                       exprTypmod(output), exprCollation(output));
}

Node* find_output(const FromItem& item, List* outputs) {
  const std::span branches = item.branches(true);
  for (int position = 0; position < list_length(branches[0]->outputs); ++position) {
    const auto has_it = [position](const Branch* branch, Node* output) {
      Node* its = as_node(list_nth(branch->outputs, position));
      return equal(is_stand_in(its) ? as_node(castNode(RelabelType, its)->arg) : its, output);
    };
    if (std::ranges::equal(branches, items_of(outputs), has_it)) {
      return as_node(output_at(item, position, as_node(linitial(outputs))));
    }
  }
  return nullptr;
}

Node* written_row(const Var* whole, RangeTblEntry* entry) {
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
  return as_node(row);
}

}  // namespace

std::span<const Branch*> branches_of(Level* query, int depth) {
  return items_of<const Branch>(list_branches(query, depth, NIL));
}

FromItem::FromItem(void* reading, Level* at) {
  Node* unaliased = without_aliases(reading, at);
  *this = FromItem(at, only_source(unaliased));
  expression = unaliased;
}

FromItem::FromItem(Level* at, Var* its_column) : level(at), column(its_column) {
  check_stack_depth();
  CHECK_FOR_INTERRUPTS();
  if (column == nullptr || (entry = entry_of(column, level)) == nullptr) return;
  owner = level->up(column->varlevelsup);
  const Level* definer = entry->rtekind == RTE_CTE ? owner->up(entry->ctelevelsup) : nullptr;
  for (auto* each : items_of<CommonTableExpr>(definer == nullptr ? NIL : definer->query->cteList)) {
    if (strcmp(each->ctename, entry->ctename) == 0) cte = each;
  }
}

Level* FromItem::inner() const {
  if (cte == nullptr) {
    const bool has_query = entry != nullptr && entry->subquery != nullptr;
    return has_query ? owner->enter(entry->subquery, column->varno, column->varno) : nullptr;
  }
  Level* with = owner->up(entry->ctelevelsup)->enter(castNode(Query, cte->ctequery), kAboveJoins);
  with->reader = has_one_reader(cte) ? owner : nullptr;
  with->item = column->varno;
  return with;
}

std::span<const Branch*> FromItem::branches(bool follows_recursion) const {
  if (entry == nullptr || entry->rtekind == RTE_RELATION) return {};
  if (entry->self_reference && !follows_recursion) return {};
  const int depth = -static_cast<int>(column->varlevelsup);
  if (Level* query = entry->inh ? nullptr : inner()) return branches_of(query, depth + 1);
  List* rows = NIL;
  for (List* row : items_of<List>(entry->rtekind == RTE_VALUES ? entry->values_lists : NIL)) {
    rows = append_copy(rows, Branch{owner, row, depth});
  }
  for (const AppendRelInfo* link : owner->union_links()) {
    if (static_cast<int>(link->parent_relid) != column->varno) continue;
    rows = append_copy(rows, Branch{owner, link->translated_vars, depth});
  }
  return items_of<const Branch>(rows);
}

bool FromItem::may_be_null_extended() const {
  return winnow::may_be_null_extended(owner->query, column->varno);
}

bool FromItem::mixes_rows() const {
  if (cte != nullptr) return cte->cterecursive || mixes_rows_of(castNode(Query, cte->ctequery));
  return entry->subquery == nullptr || (!entry->inh && mixes_rows_of(entry->subquery));
}

bool FromItem::is_planned() const {
  const PlannerInfo* root = owner->up(entry->ctelevelsup)->root;
  return root != nullptr && (cte != nullptr || root->simple_rel_array != nullptr);
}

// Only a subquery of the expression's own level can be made LATERAL.
Node* FromItem::move_into(const Branch* branch, void* outside) const {
  const auto levels_up = static_cast<int>(column->varlevelsup);
  const int item = column->varno;
  Node* original = without_aliases(outside, level);
  // A subquery may read the whole row. What the planner has taken apart got its columns elsewhere.
  const auto has_no_output = [&](Node* node, Index below) {
    const auto* each = reinterpret_cast<const Var*>(node);
    return IsA(node, Var) && each->varno == item &&
           each->varlevelsup == column->varlevelsup + below &&
           (each->varattno < 1 || each->varattno > list_length(branch->outputs));
  };
  if (any_node_below(original, has_no_output)) return nullptr;
  if (reads_only(original, column)) {
    return substitute(shifted(original, -levels_up), item, 0, branch->outputs);
  }
  if (cte != nullptr || branch->level == owner || levels_up > 0 ||
      contain_aggs_of_level(original, 0) || contain_windowfuncs(original)) {
    return nullptr;
  }
  Node* moved = substitute(shifted(original, branch->depth), item, branch->depth, branch->outputs);
  return fit_to_place(moved, branch->depth, owner, item) ? moved : nullptr;
}

// What the item returns already serves too, which is all that a planned one has to offer.
Node* FromItem::move_out(void* inside) const {
  const Branch* branch = branches().front();
  const bool grows = can_grow(*this);
  bool has_all = true;
  Node* moved = rewrite_nodes(inside, [&](Node* node) -> Node* {
    if (IsA(node, List) || IsA(node, CaseWhen)) return nullptr;  // these are no expressions
    if (reads_only(node, column_of(0))) return node;
    if (IsA(node, Var) && castNode(Var, node)->varlevelsup > 0 && cte == nullptr) {
      return shifted(node, -branch->depth);
    }
    const bool is_whole = IsA(node, Var) || IsA(node, SubLink) || IsA(node, WindowFunc);
    if (!is_whole && (grows || !list_member(branch->outputs, node))) return nullptr;
    Node* output = grows ? add_output(list_make1(node)) : find_output(*this, list_make1(node));
    has_all &= output != nullptr;
    return output != nullptr ? output : node;
  });
  return has_all ? moved : nullptr;
}

Node* FromItem::add_output(List* outputs) const {
  if (owner->has_fixed_columns) return nullptr;
  // Equal calls must stay equal, for GROUP BY and ORDER BY.
  if (Node* output = find_output(*this, outputs)) return output;
  if (mixes_rows()) return nullptr;
  if (!can_grow(*this)) {
    const bool can_move = list_length(outputs) == 1 && !may_be_null_extended();
    return can_move ? move_out(linitial(outputs)) : nullptr;
  }
  Node** next = items_of(outputs).data();
  Var* added = output_at(*this, list_length(branches().front()->outputs), *next);
  for (AppendRelInfo* link : owner->union_links()) {
    if (static_cast<int>(link->parent_relid) != column->varno) continue;
    owner->query->hasSubLinks |= checkExprHasSubLink(*next);
    link->translated_vars = lappend(link->translated_vars, *next++);
  }
  if (!entry->inh) widen(inner()->query, &next, added);
  if (cte != nullptr) {
    widen_with_query(cte, owner->up(entry->ctelevelsup)->query, added);
  } else {
    append_name(entry);
    forget_row_type(owner->query, entry);
  }
  return as_node(added);
}

// A UNION ALL may have hundreds of branches that each ask, so this looks at no other.
Node* move_inward(Level* inner, Node* expression) {
  const Level* whole = item_level(inner);
  const FromItem item(whole->reader, column_of(whole->item));
  Branch branch = {inner, outputs_of(inner->query), 0};
  while (item.cte == nullptr && inner->up(branch.depth) != item.owner) ++branch.depth;
  return item.move_into(&branch, expression);
}

bool reads_own_column(Node* expression, const RangeTblEntry* entry, int item) {
  return any_node_below(expression, [&](Node* node, Index below) {
    const auto* column = reinterpret_cast<const Var*>(node);
    return IsA(node, Var) && column->varno == item && column->varlevelsup == below &&
           column->varattno <= original_width(entry);
  });
}

// An output of several columns is not followed, since each step could double the work.
Node* subquery_alias(Var* column, Level* level) {
  const FromItem item(level, column);
  const Level* inner = item.inner();
  if (column->varattno == InvalidAttrNumber) {
    return inner != nullptr ? written_row(column, item.entry) : nullptr;
  }
  const bool is_one_select = inner != nullptr && inner->query->setOperations == nullptr &&
                             !item.entry->inh && !item.is_barrier() && !item.mixes_rows();
  const bool is_one_row =
      item.entry->rtekind == RTE_VALUES && list_length(item.entry->values_lists) == 1;
  if (!is_one_select && !is_one_row) return nullptr;
  const Branch* branch = item.branches().front();
  Node* output = as_node(list_nth(branch->outputs, column->varattno - 1));
  if (list_length(pull_vars_of_level(output, 0)) > 1) return nullptr;
  output = without_aliases(output, branch->level);
  const bool is_its_own = any_node(output, [&](Node* node) {
    if (!IsA(node, Var)) return is_over_rows(node);
    return castNode(Var, node)->varlevelsup == 0 || item.cte != nullptr;
  });
  if (is_its_own || expression_returns_set(output) || contain_volatile_functions(output)) {
    return nullptr;
  }
  const auto levels_up = static_cast<int>(column->varlevelsup);
  output = shifted(output, -branch->depth - levels_up);
  const Var* source = only_source(output);
  if (item.may_be_null_extended() &&
      (source == nullptr || source->varlevelsup > 0 ||
       !is_null_extended_with(item.owner->query, source->varno, column->varno))) {
    return nullptr;
  }
  return shifted(WINNOW_NULLED_LIKE(output, as_node(column)), levels_up);
}

Node* original_row(Var* whole, Level* level) {
  const FromItem item(level, whole);
  if (item.inner() == nullptr ||
      original_width(item.entry) == list_length(item.entry->eref->colnames)) {
    return nullptr;
  }
  Node* row = written_row(whole, item.entry);
  if (!item.may_be_null_extended()) return row;
  Node* is_there = make_null_test(column_beside(whole, InvalidAttrNumber, RECORDOID), IS_NOT_NULL);
  return make_case(list_make1(is_there), list_make1(row), nullptr);
}

}  // namespace winnow
