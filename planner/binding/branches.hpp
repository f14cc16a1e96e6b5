// Looks into a FROM item that is a subquery, a view, a WITH query or a VALUES, and makes one return
// more.
#pragma once

#include <algorithm>

#include "planner/binding/level.hpp"

namespace winnow {

// What gives some of the item's rows: a SELECT, or a row of a VALUES.
struct Branch {
  Level* level;
  List* outputs;  // an expression for each of the item's columns
  int depth;      // how many levels it lies inside the level that reads the item
};

// Only a set operation has several.
std::span<const Branch*> branches_of(Level* query, int depth = 0);

inline bool has_one_reader(const CommonTableExpr* cte) {
  return cte->cterefcount == 1 && !cte->cterecursive;
}

// The one FROM item that an expression reads. Where there is no such one, or its level is not
// known, it has no entry and no branches.
struct FromItem {
  FromItem(void* reading, Level* at);
  FromItem(Level* at, Var* its_column);  // which is not taken for an alias

  // The level of its subquery or WITH query, or null.
  Level* inner() const;

  // None for any other kind of item, and for a recursion that is not followed.
  std::span<const Branch*> branches(bool follows_recursion = false) const;

  bool is_barrier() const { return entry != nullptr && entry->security_barrier; }
  bool may_be_null_extended() const;

  // Whether one of its rows may stand for several of a branch's, as after DISTINCT or GROUP BY, or
  // else does not tell which branch it is of.
  bool mixes_rows() const;

  // Whether it is too late for the item to return more.
  bool is_planned() const;

  // An expression of the same level as the branch would write it. Null if it reads anything that is
  // out of the branch's reach.
  Node* move_into(const Branch* branch, void* outside) const;

  // The reverse, for an item with one branch, which is made to return what the expression reads.
  // Null if it cannot.
  Node* move_out(void* inside) const;

  // Adds a column, given its expression in each branch, and returns what reads it. Null if the item
  // cannot take one.
  Node* add_output(List* outputs) const;

  // The same with make(the expression as the branch would write it, the branch's level) for each,
  // and null if any of those is.
  template <class Make>
  Node* add_output_from(void* outside, Make make) const {
    List* outputs = NIL;
    for (const Branch* branch : branches()) {
      Node* inside = move_into(branch, outside);
      outputs = lappend(outputs, inside == nullptr ? nullptr : make(inside, branch->level));
      if (llast(outputs) == nullptr) return nullptr;
    }
    return outputs == NIL ? nullptr : add_output(outputs);
  }

  Level* level = nullptr;
  Var* column = nullptr;               // the expression's first
  Node* expression = as_node(column);  // without aliases
  Level* owner = nullptr;              // whose FROM it is in
  RangeTblEntry* entry = nullptr;
  CommonTableExpr* cte = nullptr;
};

// What lies between an expression and one of its origins.
struct Passage {
  bool may_be_null_extended;
  bool has_barrier;
};

// Follows the expression into every branch, until it reads a table or anything else that has none,
// or several items. Whether test(that item, the passage) holds for any such origin.
template <class Test>
bool any_origin(void* expression, Level* level, const Test& test, Passage passage = {}) {
  const FromItem item(expression, level);
  passage.may_be_null_extended |= item.entry != nullptr && item.may_be_null_extended();
  passage.has_barrier |= item.is_barrier();
  const std::span branches = item.branches();
  if (branches.empty()) return test(item, passage);
  return std::ranges::any_of(branches, [&](const Branch* branch) {
    Node* inside = item.move_into(branch, item.expression);
    return inside == nullptr ? test(item, passage)
                             : any_origin(inside, branch->level, test, passage);
  });
}

// The expression of an outer level as a FROM item's own level would write it, or null.
Node* move_inward(Level* inner, Node* expression);

// Whether the expression reads a column that the item's own SELECT has, and binding has not added.
bool reads_own_column(Node* expression, const RangeTblEntry* entry, int item);

// What the planner puts in a column's place if it merges the subquery, where that is not of the
// subquery's own FROM: the columns for a whole row, or t.id for LATERAL (VALUES (t.id)). Else null.
Node* subquery_alias(Var* column, Level* level);

// For a reference to the whole row of an item that has been given more columns, that row as it was.
// Null for any other item's.
Node* original_row(Var* whole, Level* level);

}  // namespace winnow
