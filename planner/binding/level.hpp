// One SELECT of a statement, as binding sees it. Everything in this folder is plain C: it may
// raise, so C++ calls it through pg_call().
#pragma once

#include <optional>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Where an expression stands among its level's joins: the range table index of the FROM item or of
// the join whose ON it is in, or one of these.
using Place = int;
inline constexpr Place kAboveJoins = 0;
inline constexpr Place kAmongMergedJoins = -1;  // in a level that the planner has begun on

struct Level {
  // The level of a query that this one holds.
  Level* enter(::Query* inner, Place where, int read_as = 0);

  // Null if it is not known.
  Level* up(Index count);

  // A root that is not planning, and takes note of what the statement's plan depends on.
  PlannerInfo* scratch_root() const;

  RangeTblEntry* entry(int number) const {
    return items_of<RangeTblEntry>(query->rtable)[number - 1];
  }

  // What the planner has put in the place of the branches of a UNION ALL.
  std::span<AppendRelInfo*> union_links() const {
    return items_of<AppendRelInfo>(root == nullptr ? NIL : root->append_rel_list);
  }

  // Whether the planner has begun on this level or on one around it.
  bool is_late() const { return root != nullptr || (outer != nullptr && outer->is_late()); }

  ::Query* query;  // null for an expression on its own, such as a constraint
  PlannerGlobal* statement;
  Level* outer;
  Place place;  // in the outer level

  // The level and the FROM item that read this one's rows, where exactly one does.
  Level* reader;
  int item;

  bool may_have_placeholders = true;
  bool scores_groups;     // of grouping sets, whose rows have no system columns
  bool counts_functions;  // whether a score takes the searches in functions, in place of the others

  // These are only for a level that the planner has begun on. See late.hpp.
  PlannerInfo* root;
  int first_merged;  // of its subqueries, or 0. The items that they had come after them
  bool has_lost_conditions;
  bool has_fixed_columns;  // whether it has settled what each scan returns

  std::optional<List*> searches;  // those of its conditions, once they have been listed

  bool wanted_a_reader;  // whether a call in it had no searches, and would have looked further out

  List* row_sets;  // of a barrier view, those that its scores have asked for
};

// Where a call stands.
struct Site {
  Level* level;
  Place place;
};

// The level itself or, for a branch of a set operation, that operation's.
Level* item_level(Level* level);

// The expression with the columns that are other names for something replaced by that: those of
// joins and groups, and those that a subquery only passes through.
Node* without_aliases(void* expression, Level* level);

// Whether the node is a subquery, an aggregate or a window function.
bool is_over_rows(Node* node);

// If the expression reads one FROM item and computes nothing over several rows, its first column.
Var* only_source(Node* expression);

inline bool is_whole_row(Node* node) {
  return IsA(node, Var) && castNode(Var, node)->varattno == InvalidAttrNumber;
}

// Null if the column's level is not known.
RangeTblEntry* entry_of(const Var* column, Level* level);

// A statement that changes a view changes its table, and keeps the view in its range table.
List* changed_views(const ::Query* query);

// For where only the item matters.
inline Var* column_of(int item) { return makeVar(item, 1, InvalidOid, -1, InvalidOid, 0); }

// Another column of the same row as `column`.
Var* column_beside(const Var* column, AttrNumber number, Oid type, int32 modifier = -1,
                   Oid collation = InvalidOid);

// An expression of a table's columns as the catalogs store it, for the row of `column`; and back.
Node* in_row_of(const Var* column, Node* stored);
Node* as_stored(Node* expression);

// A copy that means the same so many levels further in, or further out if negative.
Node* shifted(void* expression, int levels);

}  // namespace winnow
