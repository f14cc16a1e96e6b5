// Copies an expression tree with some nodes replaced. Plain C: the lambda may raise, and must not
// throw.
#pragma once

#include "am/pg/versions.hpp"

extern "C" {
#include "nodes/nodeFuncs.h"
}

namespace winnow {

namespace detail {
template <class Replace>
Node* rewrite_subtree(Node* node, void* replace) {
  if (node == nullptr) return nullptr;
  if (Node* replacement = (*static_cast<Replace*>(replace))(node)) return replacement;
  return expression_tree_mutator(node, WINNOW_TREE_MUTATOR(&rewrite_subtree<Replace>), replace);
}
}  // namespace detail

template <class T>
T* copy_of_node(const T* node) {
  return new (palloc(sizeof(T))) T(*node);
}

// replace(node) returns what takes the node's place, or null to keep it and go on below it.
// Subqueries are not entered.
template <class Replace>
Node* rewrite_nodes(void* tree, Replace replace) {
  return detail::rewrite_subtree<Replace>(static_cast<Node*>(tree), &replace);
}

}  // namespace winnow
