// A filter as a plan holds it: nested Lists, which PostgreSQL can copy and send to a worker.
//
// NOT has been pushed down to the leaves, so the inner nodes are AND and OR alone. A node is
// to_list() of a TemplateLeaf or of a TemplateJunction.
// NIL passes every row. All of this is plain C: it may raise.
#pragma once

#include <array>

#include "am/values/condition.hpp"
#include "executor/plan_fields.hpp"

namespace winnow {

// How the subplan of a leaf of the form AnyKey is read.
struct KeyReading {
  void fields(auto& visit) {
    visit(as_array, is_from_join, is_optional, patience, first_reading, keys_per_row);
  }

  bool as_array = false;      // its values suit no key set, and are translated one by one
  bool is_from_join = false;  // so only key sets read it

  // The plan makes the join anyway. The scan returns `patience` rows before it tries the subplan,
  // and may then read `first_reading` rows of that, and `keys_per_row` more for each of its own.
  bool is_optional = false;
  int patience = 0;
  int first_reading = 0;
  int keys_per_row = 0;
};

struct TemplateLeaf {
  enum class Kind : uint8_t {
    Condition,  // on `field_ids`, with `value`
    IsNull,     // of the one field
    Value,      // `value` is a boolean that does not depend on the row
  };

  void fields(auto& visit) {
    visit(kind, wanted.truth, wanted.or_null, form, strategy, searches_array, value_type, collation,
          value, field_count);
    for (int i = 0; i < field_count; ++i) visit(field_ids[i]);
    if (form == Condition::Form::AnyKey) visit(keys);
    visit(conversion_count);
    for (int i = 0; i < conversion_count; ++i) visit(conversions[i]);
  }

  // Refers to this leaf's fields.
  Condition condition(NullableDatum datum) const;

  // Its value and its conversions' arguments.
  List* values_among(const List* values) const;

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
  std::array<FieldId, INDEX_MAX_KEYS> field_ids{};
  KeyReading keys;

  // The ConversionFunctions around the column, outermost first. Their other arguments follow
  // `value`.
  int conversion_count = 0;
  std::array<Oid, 6> conversions{};
};

struct TemplateJunction {
  void fields(auto& visit) { visit(is_and, children); }

  int size() const { return list_length(children); }
  const List* child(int position) const { return static_cast<List*>(list_nth(children, position)); }

  bool is_and;
  List* children;
};

// With one child, the result is that child; with none, NIL.
List* make_junction(bool is_and, List* children);

inline bool is_leaf(const List* node) { return IsA(node, IntList); }

// The depth is that of an expression which the planner has already walked.
template <class Visit>
void for_each_leaf(const List* node, const Visit& visit) {
  if (node == NIL) return;
  if (is_leaf(node)) return visit(from_list<TemplateLeaf>(node));
  const auto junction = from_list<TemplateJunction>(node);
  for (int i = 0; i < junction.size(); ++i) for_each_leaf(junction.child(i), visit);
}

}  // namespace winnow
