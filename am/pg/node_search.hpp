// Walks an expression tree with a lambda. Plain C: the lambda may raise, and must not throw.
#pragma once

#include "am/pg/versions.hpp"

extern "C" {
#include "nodes/nodeFuncs.h"
}

namespace winnow {

namespace detail {
template <class Test>
bool test_subtree(Node* node, void* test) {
  if (node == nullptr || IsA(node, Query)) return false;
  return (*static_cast<Test*>(test))(node) ||
         expression_tree_walker(node, WINNOW_TREE_WALKER(&test_subtree<Test>), test);
}
}  // namespace detail

// Whether test(node) holds anywhere in the tree, parents first. Subqueries are not entered.
template <class Test>
bool any_node(void* tree, Test test) {
  return detail::test_subtree<Test>(static_cast<Node*>(tree), &test);
}

// The same for all of a query's own expressions and its join tree.
template <class Test>
bool any_node_in_query(::Query* query, Test test) {
  return query_tree_walker(query, WINNOW_TREE_WALKER(&detail::test_subtree<Test>), &test,
                           QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);
}

}  // namespace winnow
