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

template <class Test>
struct DeepSearch {
  static bool walk(Node* node, void* context) {
    auto& search = *static_cast<DeepSearch*>(context);
    if (node == nullptr) return false;
    if (!IsA(node, Query)) {
      return search.test(node, search.depth) ||
             (!IsA(node, RangeTblEntry) &&
              expression_tree_walker(node, WINNOW_TREE_WALKER(&walk), context));
    }
    ++search.depth;
    const bool is_found =
        query_tree_walker(reinterpret_cast<::Query*>(node), WINNOW_TREE_WALKER(&walk), context,
                          QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
    --search.depth;
    return is_found;
  }

  Test test;
  Index depth = 0;
};

template <class Visit>
bool visit_child(Node* node, void* visit) {
  if (node != nullptr) (*static_cast<Visit*>(visit))(node);
  return false;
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

// Whether test(node, depth) holds anywhere, also in subqueries and for their range table entries.
// `depth` counts the queries that have been entered.
template <class Test>
bool any_node_below(void* tree, Test test) {
  detail::DeepSearch<Test> search{test};
  return search.walk(static_cast<Node*>(tree), &search);
}

// Calls visit(child) for what lies directly below the node.
template <class Visit>
void for_each_child(Node* node, Visit visit) {
  if (node == nullptr || IsA(node, Query)) return;
  expression_tree_walker(node, WINNOW_TREE_WALKER(&detail::visit_child<Visit>), &visit);
}

}  // namespace winnow
