// A filter as a plan holds it: nested Lists, which PostgreSQL can copy and send to a worker.
//
// NOT has been pushed down to the leaves, so the inner nodes are AND and OR alone. An inner node is
// a List of an Integer, which says whether it is an AND, and its children. A leaf is an IntList.
// NIL passes every row. All of this is plain C: it may raise.
#pragma once

#include <array>

#include "am/values/condition.hpp"

extern "C" {
#include "nodes/pg_list.h"
}

namespace winnow {

struct TemplateLeaf {
  enum class Kind : uint8_t {
    Condition,  // on `fields`, with `value`
    IsNull,     // of the one field
    Value,      // `value` is a boolean that does not depend on the row
  };

  static TemplateLeaf read(const List* node);
  List* write() const;

  // Refers to this leaf's fields.
  Condition condition(NullableDatum datum) const;

  bool is_search() const { return kind == Kind::Condition && strategy >= Strategy::Search; }

  Kind kind = Kind::Condition;
  Wanted wanted;
  Condition::Form form = Condition::Form::Plain;
  Strategy strategy = Strategy::Equal;
  bool searches_array = false;
  Oid value_type = InvalidOid;
  Oid collation = InvalidOid;
  int value = 0;  // a position in the list of value expressions
  int field_count = 0;
  std::array<FieldId, INDEX_MAX_KEYS> fields{};
};

// With one child, the result is that child; with none, NIL.
List* make_junction(bool is_and, List* children);

inline bool is_leaf(const List* node) { return IsA(node, IntList); }
bool is_conjunction(const List* junction);
inline int child_count(const List* junction) { return list_length(junction) - 1; }
inline List* child_at(const List* junction, int position) {
  return static_cast<List*>(list_nth(junction, position + 1));
}

// The depth is that of an expression which the planner has already walked.
template <class Visit>
void for_each_leaf(const List* node, const Visit& visit) {
  if (node == NIL) return;
  if (is_leaf(node)) return visit(TemplateLeaf::read(node));
  for (int i = 0; i < child_count(node); ++i) for_each_leaf(child_at(node, i), visit);
}

}  // namespace winnow
