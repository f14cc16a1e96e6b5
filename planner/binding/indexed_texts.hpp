// A backend's list of the texts that each table's winnow indexes hold, with their analyzers.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/primnodes.h"
}

namespace winnow {

// The expressions are of the table that was asked for, also for an index of its partition.
struct IndexedText {
  Oid index;
  Node* expression;
  Node* predicate;  // of a partial index
  const char* options;
};

// The partitions, or other children, that are indexed in one way.
struct ChildTexts {
  List* tables;
  List* texts;
};

struct IndexedTexts {
  List* own;       // of IndexedText, in order of precedence
  List* children;  // of ChildTexts
  bool has_rows;   // of its own, unlike a partitioned table
  bool has_expressions;
};

// Valid until the next call. Plain C.
const IndexedTexts& indexed_texts(Oid table, bool with_children);

}  // namespace winnow
