// Finds the calls of a query and its subqueries, knowing where each stands, and changes them in
// place.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// Calls go by their support functions, so that pdb.score is a score. Ours come first.
enum class CallKind : uint8_t {
  Other,
  Search,
  Score,
  Snippet,
  Shorthand,    // a compatibility extension's, whose support function writes it in our terms
  SqlFunction,  // which may be inlined to anything
  SqlRows,      // the range table entry of such a function in FROM
  WholeRow,
};
CallKind kind_of(Node* node);

struct Call {
  Node* node;
  CallKind kind;
  Site site;
  bool null_is_false;
};

// What has been met, each of which takes a pass.
struct Contents {
  bool has_calls;  // of ours
  bool has_results;
  bool has_functions;
  bool has_whole_rows;
};

// rewriter(call) returns what takes the call's place, or null to keep it. A call's arguments are
// rewritten before it, and FROM before what reads it.
using CallRewriter = Node* (*)(const Call& call);
Contents rewrite_calls(Level* level, CallRewriter rewriter);

// The planner may be in the middle of an expression, and have other pointers to a call or a column.
// So the node itself becomes the other call, or else an idle cast of what takes its place.
void overwrite(Node* node, Node* replacement);

// Such a cast. No user can write one.
Node* make_stand_in(Node* expression);
inline bool is_stand_in(const Node* node) {
  return IsA(node, RelabelType) &&
         reinterpret_cast<const RelabelType*>(node)->relabelformat == COERCE_EXPLICIT_CALL;
}

}  // namespace winnow
