// The call that both forms of winnow.score become, and the way to read it back:
//
//     winnow.bm25(table, column names, searched value, bound query [, names, value, query]...
//                 [, rows [, partition]])
//
// Columns go by name, since a name means the same in every partition and survives all that the
// planner does to a Var. `rows` is the id of a RowSet, where only some rows count. `partition` is
// the row's tableoid, where partitions differ in k1 or b. All of this is plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

class ScoreCall {
 public:
  static constexpr int kMaxSearches = (FUNC_MAX_ARGS - 3) / 3;

  ScoreCall() = default;
  explicit ScoreCall(FuncExpr* call) : arguments_(call->args) {}

  // Each search is a list of the table's columns, the value that stands for them, and its query.
  static FuncExpr* make(Oid table, List* searches, Expr* rows, Expr* partition = nullptr);

  // The call in a placeholder for a score; null for any other node.
  static FuncExpr* in_placeholder(Node* node);

  // The same score without the searches for a constant NULL, or the constant 0.
  static Node* simplify(FuncExpr* call);

  static constexpr int value_argument(int search) { return 2 + 3 * search; }
  static constexpr int query_argument(int search) { return 3 + 3 * search; }

  Oid table() const;
  int search_count() const { return (list_length(arguments_) - 1) / 3; }

  // C strings, by the query's field.
  List* column_names(int search) const;
  Expr* value(int search) const { return argument(value_argument(search)); }
  Expr* query(int search) const { return argument(query_argument(search)); }

  int rows_argument() const { return 1 + 3 * search_count(); }
  int partition_argument() const { return rows_argument() + 1; }

  // Null where all rows count.
  Expr* rows() const;
  bool has_partition() const { return partition_argument() < list_length(arguments_); }

 private:
  Expr* argument(int position) const { return static_cast<Expr*>(list_nth(arguments_, position)); }

  List* arguments_ = NIL;
};

// A column's name, or the text of an expression, which is as the table's catalogs would store it.
char* column_name(Oid table, Node* expression);

}  // namespace winnow
