// Which joins of an indexed table amount to a set of keys that its index can test:
//
//     items JOIN teams USING (by) WHERE team = 7    =>    by IN (SELECT by FROM teams WHERE ...)
//
// The planner's join search finds which joins are legal, and this takes notes. Plain C.
#pragma once

#include "planner/filter/key_subplans.hpp"
#include "planner/filter/pushdown.hpp"

namespace winnow {

// A join of a table, which may be partitioned, to another or to a join of others.
struct KeyJoin {
  RelOptInfo* searched;
  RelOptInfo* other;
  RelOptInfo* joined;
  JoinType type;  // inner, semi, anti or left

  // `key op other_key`, and the clause that says so.
  Expr* key;
  Expr* other_key;
  Oid op;
  Oid collation;
  RestrictInfo* clause;

  bool is_only_clause;
  bool is_unique;  // no searched row is repeated
  bool is_exact;   // `condition` can replace the join, since nothing needs the other's columns
  bool may_stay;   // a plan may have both `condition` and the join; not so for a subquery in FROM

  // What the join implies for the searched rows, for push_down_clauses(). Null if that is nothing,
  // or if no index can test it.
  RestrictInfo* condition;
  KeySource* source;
  Cost cost;          // of reading the keys
  Selectivity share;  // of the searched rows that have one
};

// From the join search on, all the table's KeyJoins. Their other sides may overlap.
List* key_joins_of(PlannerInfo* root, const RelOptInfo* searched);

// The exact KeyJoins that between them have each table of `others` once, or NIL.
List* exact_key_joins(PlannerInfo* root, const RelOptInfo* searched, Relids others);

// Their conditions.
List* exact_key_conditions(PlannerInfo* root, const RelOptInfo* searched, Relids others);

// Such conditions for the searched table itself, or for one of its partitions.
List* key_conditions_for(PlannerInfo* root, RelOptInfo* table, List* conditions);

// A path that has such conditions is valid only if this holds. Its plan needs plan_key_sets().
bool enforces(const Pushdown& pushdown, const List* conditions);

// The same as join.condition, but read and estimated in this way.
RestrictInfo* make_key_condition(PlannerInfo* root, const KeyJoin& join, const KeyReading& reading,
                                 Cost cost, Selectivity share);

// What the join search has found in one query level.
struct JoinNotes {
  // Null unless a table of the level has a winnow index.
  static JoinNotes* start(PlannerInfo* root);

  // For each pair that set_join_pathlist_hook is called with.
  void note(RelOptInfo* joined, RelOptInfo* outer, RelOptInfo* inner, JoinType type,
            const JoinPathExtraData& extra);

  // Before 17 the hook is not called for a join that has a condition without columns, as the last
  // has for `tenant = $1` beside a policy's `tenant = current_setting(...)`.
  void note_last_joins(RelOptInfo* top);

  PlannerInfo* root;
  List* tables;   // the RelOptInfos that have an index
  List* joins;    // KeyJoins
  List* lookups;  // the joins that repeat no row of a table
};

}  // namespace winnow
