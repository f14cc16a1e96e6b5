// Stores a struct in a plan, which PostgreSQL must be able to copy and send to a worker, and reads
// it back. One list of its fields serves both:
//
//     void fields(auto& visit) { visit(index, keys, filter); visit.expressions(values); }
//
// A field is an integer of up to 32 bits, an enum, a List of nodes, a struct with such a list of
// its own, or a span of any of these. All of this is plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

#include <span>

extern "C" {
#include "nodes/plannodes.h"
}

namespace winnow {
namespace detail {

template <class T>
concept PlanNumber = (std::is_integral_v<T> || std::is_enum_v<T>)&&sizeof(T) <= sizeof(int);

template <class T, class Visitor>
concept HasFields = requires(T part, Visitor& visit) {
  part.fields(visit);
};

struct FieldWriter {
  void operator()(const auto&... fields) { (put(fields), ...); }
  void expressions(const auto&... fields) { ((planned = lappend(planned, fields)), ...); }

  void put(PlanNumber auto number) { numbers = lappend_int(numbers, static_cast<int>(number)); }
  void put(List* list) { lists = lappend(lists, list); }
  void put(HasFields<FieldWriter> auto part) { part.fields(*this); }
  template <class T>
  void put(std::span<T> elements) {
    put(static_cast<int>(elements.size()));
    for (const T& element : elements) put(element);
  }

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
    number = static_cast<Number>(list_nth_int(numbers, next_number++));
  }
  void get(List*& list) { list = static_cast<List*>(list_nth(lists, next_list++)); }
  void get(HasFields<FieldReader> auto& part) { part.fields(*this); }
  template <class T>
  void get(std::span<T>& elements) {
    using Element = std::remove_const_t<T>;
    const size_t count = list_nth_int(numbers, next_number++);
    Element* array = count > 0 ? palloc_array(Element, count) : nullptr;
    for (size_t i = 0; i < count; ++i) get(*new (array + i) Element{});
    elements = {array, count};
  }

  const List* numbers;
  const List* lists;  // which start with `numbers`
  const List* planned;
  int next_number = 0;
  int next_list = 1;
  int next_planned = 0;
};

template <class T>
T read_fields(FieldReader reader) {
  T part{};
  reader.get(part);
  return part;
}

}  // namespace detail

// Expressions go in custom_exprs, where the planner finishes them and finds their parameters.
void store_plan(const auto& plan, CustomScan* node) {
  detail::FieldWriter writer;
  writer.put(plan);
  node->custom_private = lcons(writer.numbers, writer.lists);
  node->custom_exprs = writer.planned;
}

// Its spans are made in the current memory context.
template <class T>
T load_plan(const CustomScan* node) {
  const List* lists = node->custom_private;
  return detail::read_fields<T>({static_cast<List*>(linitial(lists)), lists, node->custom_exprs});
}

// For a struct that is part of a plan, or of a path. Nothing finishes its expressions. One that has
// only numbers becomes an IntList.
List* to_list(const auto& part) {
  detail::FieldWriter writer;
  writer.put(part);
  if (writer.lists == NIL && writer.planned == NIL) return writer.numbers;
  return lappend(lcons(writer.numbers, writer.lists), writer.planned);
}

template <class T>
T from_list(const List* list) {
  if (IsA(list, IntList)) return detail::read_fields<T>({list, NIL, NIL});
  return detail::read_fields<T>(
      {static_cast<List*>(linitial(list)), list, static_cast<List*>(llast(list))});
}

}  // namespace winnow
