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
    visit(conversion_count);
    for (int i = 0; i < conversion_count; ++i) visit(conversions[i]);
  }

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
  std::array<FieldId, INDEX_MAX_KEYS> field_ids{};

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
