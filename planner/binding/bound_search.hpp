// Recognises a search in an expression, as it was written or as it is bound:
//
//     body ||| $1
//     body OPERATOR(winnow.@@@) winnow.bind($1, '|||', $$'language=english'$$)
//
// The planner folds the call of winnow.bind into a constant where it knows the words.
#pragma once

#include "am/pg/boundary.hpp"

#include "am/analysis/search_catalog.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

struct WrittenSearch {
  SearchOperator search;
  Node* left;
  Node* words;  // text or a winnow.query, or for ANY and ALL an array of them
};

// Whether the node calls a search operator that is not bound, by name or with ANY or ALL too.
bool match_written_search(Node* node, WrittenSearch* written);

inline bool is_written_search(Node* node) {
  WrittenSearch written;
  return match_written_search(node, &written);
}

// What an expression of type winnow.query, or an array of them, shows of the analyzer that it
// names.
struct Naming {
  bool is_known = true;
  const char* options = nullptr;  // null if it names none
};
Naming naming_of(SearchOperator search, Node* words);

struct BoundSearch {
  Expr* left;       // of type text, text[] or jsonb
  List* columns;    // the expressions searched, by the query's field, without RelabelType
  bool is_array;    // ARRAY[...]: a NULL column counts as empty and does not make the result NULL
  Expr* query;      // of type winnow.bound_query
  List* analyzers;  // a C string for analyzer_for() by field
  // False for a winnow.query that is not known until run time, since it may name another analyzer.
  // Only a scan that compares BoundQuery::analyzers when it starts may then use an index.
  bool analyzers_are_final;
};

bool is_bound_search(Node* clause);

// False if the clause is anything else, or its analyzers vary by row.
bool match_bound_search(Node* clause, BoundSearch* search);

// The same for the two sides alone.
bool describe_bound_search(Expr* left, Expr* query, BoundSearch* search);

// The expressions that a left side searches. NIL for an array that is not ARRAY[...].
List* searched_columns(Node* left);

// Whether an array is written out, and so stands for several columns. Any other is one text.
bool lists_columns(Node* array);

// The columns, or else the one text, of a left side that is in terms of a table's own columns.
List* searched_texts(Node* left);

// The function that the node calls, if it is not built in.
Oid added_function(Node* node);
Oid function_of(const RangeTblEntry* entry);

// Whether the tree has a search, a score or a snippet, bound or not. Subqueries are not entered.
bool has_our_call(void* tree, Oid result_type = InvalidOid);

// Where the statement's text has a search's operator or function. -1 if it has been stored.
int operator_location(Node* search);

}  // namespace winnow
