// Stores a struct in a plan, which PostgreSQL must be able to copy and send to a worker, and reads
// it back. One list of its fields serves both:
//
//     void fields(auto& field) { field(index, batch_size, filter); field.expressions(values); }
//
// A field is an integer of up to 32 bits, an enum or a List of nodes. Storing is plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/plannodes.h"
}

namespace winnow {
namespace detail {

template <class T>
concept PlanNumber = (std::is_integral_v<T> || std::is_enum_v<T>)&&sizeof(T) <= sizeof(int);

struct FieldWriter {
  void operator()(const auto&... fields) { (put(fields), ...); }
  void expressions(const auto&... fields) { ((planned = lappend(planned, fields)), ...); }

  void put(PlanNumber auto number) { numbers = lappend_int(numbers, static_cast<int>(number)); }
  void put(List* list) { lists = lappend(lists, list); }

  List* numbers = NIL;
  List* lists = NIL;
  List* planned = NIL;
};

struct FieldReader {
  void operator()(auto&... fields) { (get(fields), ...); }
  void expressions(auto&... fields) {
    ((fields = static_cast<List*>(list_nth(planned, next_planned++))), ...);
  }

  template <PlanNumber Number>
  void get(Number& number) {
    number = static_cast<Number>(list_nth_int(static_cast<List*>(linitial(stored)), next_number++));
  }
  void get(List*& list) { list = static_cast<List*>(list_nth(stored, next_list++)); }

  const List* stored;
  const List* planned;
  int next_number = 0;
  int next_list = 1;
  int next_planned = 0;
};

}  // namespace detail

// Expressions go in custom_exprs, where the planner finishes them and finds their parameters.
template <class T>
void store_plan(T plan, CustomScan* node) {
  detail::FieldWriter writer;
  plan.fields(writer);
  node->custom_private = lcons(writer.numbers, writer.lists);
  node->custom_exprs = writer.planned;
}

template <class T>
T load_plan(const CustomScan* node) {
  T plan{};
  detail::FieldReader reader{node->custom_private, node->custom_exprs};
  plan.fields(reader);
  return plan;
}

// For a struct that is part of a plan, or of a path. Nothing finishes its expressions.
template <class T>
List* to_list(T part) {
  detail::FieldWriter writer;
  part.fields(writer);
  return lappend(lcons(writer.numbers, writer.lists), writer.planned);
}

template <class T>
T from_list(const void* stored) {
  T part{};
  const auto* list = static_cast<const List*>(stored);
  detail::FieldReader reader{list, static_cast<List*>(llast(list))};
  part.fields(reader);
  return part;
}

}  // namespace winnow
