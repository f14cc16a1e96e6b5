// Looks into a FROM item that is a subquery, a view or a WITH query, and makes one return more.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// A SELECT that gives some of the item's rows. Only a set operation has several.
struct Branch {
  Level* level;
  List* outputs;  // an expression for each of the item's columns
  int depth;      // how many levels it lies inside the level that reads the item
};

// The one FROM item that an expression reads. Where there is no such one, or its level is not
// known, it has no entry and no branches.
class FromItem {
 public:
  FromItem(void* expression, Level* level, bool follows_recursion = false);

  // Only to look at the branches of any query.
  explicit FromItem(Level* query) { add_branches(query, 0); }

  // None for any other kind of item, and for a recursion that is not followed.
  std::span<const Branch*> branches() const { return items_of<const Branch>(branches_); }

  const Var* column() const { return column_; }  // the expression's first
  Level* owner() const { return owner_; }        // whose FROM it is in
  RangeTblEntry* entry() const { return entry_; }
  bool is_barrier() const { return entry_ != nullptr && entry_->security_barrier; }
  bool may_be_null_extended() const;

  // The expression as the branch would write it. Null if it reads the item's whole row, or reads
  // anything else that is out of the branch's reach.
  Node* move_into(const Branch* branch, void* expression) const;

  // The reverse, for an item with one branch, which is made to return what the expression reads.
  // Null if it cannot.
  Node* move_out(void* expression) const;

  // Whether one of its rows may stand for several of a branch's, as after DISTINCT or GROUP BY.
  bool mixes_rows() const;

  // Whether it is too late for the item to return more.
  bool is_planned() const;

  // Adds a column, given its expression in each branch, and returns what reads it. Null if the item
  // cannot take one.
  Node* add_output(List* expressions) const;

  // The same with make(the expression as the branch would write it, the branch's level) for each,
  // and null if any of those is.
  template <class Make>
  Node* add_output_from(void* expression, Make make) const {
    List* expressions = NIL;
    for (const Branch* branch : branches()) {
      Node* inside = move_into(branch, expression);
      expressions = lappend(expressions, inside == nullptr ? nullptr : make(inside, branch->level));
      if (llast(expressions) == nullptr) return nullptr;
    }
    return expressions == NIL ? nullptr : add_output(expressions);
  }

 private:
  friend Node* move_inward(Level* inner, Node* expression);
  FromItem() = default;

  void add_branches(Level* inner, int depth);
  bool can_grow() const;
  List* current_outputs(int branch) const;
  Var* output_at(int position, Node* expression) const;
  Node* find_output(List* expressions) const;

  Level* level_ = nullptr;
  const Var* column_ = nullptr;
  Level* owner_ = nullptr;
  RangeTblEntry* entry_ = nullptr;
  CommonTableExpr* cte_ = nullptr;
  List* branches_ = NIL;
  List* operations_ = NIL;  // the queries that join the branches
  List* merged_ = NIL;      // or the AppendRelInfos that the planner has put in their place
};

// The expression of an outer level as a FROM item's own level would write it, or null.
Node* move_inward(Level* inner, Node* expression);

// Whether the expression reads a column that the item's own SELECT has, and binding has not added.
bool reads_own_column(Node* expression, const RangeTblEntry* entry, int item);

// For a reference to the whole row of an item that has been given more columns, that row as it was.
// Null for any other node.
Node* original_row(Node* node, Level* level);

}  // namespace winnow
