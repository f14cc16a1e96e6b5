#include "planner/binding/level.hpp"

#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/branches.hpp"
#include "planner/binding/late.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "storage/lockdefs.h"
}

namespace winnow {
namespace {

// Whether an outer join can make it NULL and leave the columns in it, or it has none.
bool is_apart_from_its_columns(const PlaceHolderVar* placeholder) {
  const List* columns =
      pull_vars_of_level(as_node(placeholder->phexpr), static_cast<int>(placeholder->phlevelsup));
  return columns == NIL || std::ranges::any_of(items_of<Var>(columns), [&](const Var* column) {
           return IsA(column, Var) && !bms_is_member(column->varno, placeholder->phrels);
         });
}

// What the node is another name for, or null.
Node* alias_target(Node* node, Level* level) {
  if (IsA(node, PlaceHolderVar)) {
    const PlaceHolderVar* placeholder = castNode(PlaceHolderVar, node);
    if (is_apart_from_its_columns(placeholder)) refuse_if_first_statement();
    return WINNOW_NULLED_LIKE(shifted(placeholder->phexpr, 0), node);
  }
  const RangeTblEntry* entry = IsA(node, Var) ? entry_of(castNode(Var, node), level) : nullptr;
  if (entry == nullptr || entry->rtekind == RTE_RELATION) return nullptr;
  Var* column = castNode(Var, node);
  const bool is_join = entry->rtekind == RTE_JOIN;
  List* const* groups = WINNOW_GROUPING_EXPRESSIONS(entry);
  const List* targets = is_join ? entry->joinaliasvars : groups != nullptr ? *groups : NIL;
  if (targets == NIL) return subquery_alias(column, level);
  if (column->varattno < 1 || column->varattno > list_length(targets)) return nullptr;
  Node* target =
      shifted(list_nth(targets, column->varattno - 1), static_cast<int>(column->varlevelsup));
  return is_join ? WINNOW_NULLED_LIKE(target, node) : target;
}

}  // namespace

Level* Level::enter(::Query* inner, Place where, int read_as) {
  return new (palloc(sizeof(Level))) Level{.query = inner,
                                           .statement = statement,
                                           .outer = this,
                                           .place = where,
                                           .reader = read_as != 0 ? this : nullptr,
                                           .item = read_as};
}

Level* Level::up(Index count) {
  Level* level = this;
  for (; count > 0 && level != nullptr; --count) level = level->outer;
  return level != nullptr && level->query != nullptr ? level : nullptr;
}

PlannerInfo* Level::scratch_root() const {
  PlannerInfo* scratch = makeNode(PlannerInfo);
  scratch->glob = statement;
  scratch->parse = query;
  return scratch;
}

Level* item_level(Level* level) {
  while (level->reader != nullptr && level->reader->query->setOperations != nullptr) {
    level = level->reader;
  }
  return level;
}

Node* without_aliases(void* expression, Level* level) {
  return rewrite_nodes(expression, [level](Node* node) {
    Node* target = alias_target(node, level);
    return target == nullptr ? nullptr : without_aliases(target, level);
  });
}

bool is_over_rows(Node* node) {
  return IsA(node, SubLink) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
         IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc);
}

Var* only_source(Node* expression) {
  Var* source = nullptr;
  const bool is_mixed = any_node(expression, [&](Node* node) {
    if (!IsA(node, Var)) return is_over_rows(node);
    Var* column = castNode(Var, node);
    if (source == nullptr) source = column;
    return column->varno != source->varno || column->varlevelsup != source->varlevelsup;
  });
  return is_mixed ? nullptr : source;
}

RangeTblEntry* entry_of(const Var* column, Level* level) {
  const Level* owner = level->up(column->varlevelsup);
  if (owner == nullptr || column->varno < 1 || column->varno > list_length(owner->query->rtable)) {
    return nullptr;
  }
  return owner->entry(column->varno);
}

List* changed_views(const ::Query* query) {
  List* views = NIL;
  for (RangeTblEntry* entry : items_of<RangeTblEntry>(query->rtable)) {
    if (entry->rtekind == RTE_RELATION && entry->relkind == RELKIND_VIEW &&
        entry->rellockmode == RowExclusiveLock) {
      views = lappend(views, entry);
    }
  }
  return views;
}

Var* column_beside(const Var* column, AttrNumber number, Oid type, int32 modifier, Oid collation) {
  auto* other = static_cast<Var*>(copyObjectImpl(column));
  other->varnosyn = other->varno;
  other->varattno = other->varattnosyn = number;
  other->vartype = type;
  other->vartypmod = modifier;
  other->varcollid = collation;
  return other;
}

Node* in_row_of(const Var* column, Node* stored) {
  return rewrite_nodes(stored, [column](Node* node) -> Node* {
    if (!IsA(node, Var)) return nullptr;
    const Var* each = castNode(Var, node);
    return reinterpret_cast<Node*>(
        column_beside(column, each->varattno, each->vartype, each->vartypmod, each->varcollid));
  });
}

Node* as_stored(Node* expression) { return in_row_of(column_of(1), expression); }

Node* shifted(void* expression, int levels) {
  auto* copy = static_cast<Node*>(copyObjectImpl(expression));
  if (levels != 0) IncrementVarSublevelsUp(copy, levels, 0);
  return copy;
}

}  // namespace winnow
