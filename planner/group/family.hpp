// Recognises a search of a table or of its children, which no one index can drive. Plain C.
//
//     FROM tickets t LEFT JOIN comments c ON c.ticket_id = t.id
//     WHERE t.body @@@ $1 OR c.body @@@ $1
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// The expressions are the bound query's own.
struct FamilyMember {
  int relid;
  List* arms;     // of the OR, that read this table only
  List* filters;  // conditions on it that hold for each of its rows in the result
  List* keys;     // the parent's primary key, or what this child has equal to it
  List* links;    // for a child, those equalities
  Node* score;    // one that is 0 unless an arm holds, or null

  // If the query reads nothing of this child but whether one matches, and its best score: the
  // join that brings it in.
  JoinExpr* needless_join;
};

struct Family {
  Node* condition;  // the OR
  List* members;    // FamilyMembers, the parent first. NIL if the query is of another shape.
};

Family family_in(::Query* query);

// Whether the node is max() of that score.
bool is_greatest(Node* node, const Node* score);

}  // namespace winnow
