// PostgreSQL's lists of pointers as C++ ranges. Plain C.
#pragma once

#include <span>

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pg_list.h"
}

namespace winnow {

// for (RangeTblEntry* entry : items_of<RangeTblEntry>(query->rtable)). The list must not grow
// meanwhile.
template <class T = Node>
std::span<T*> items_of(const List* list) {
  static_assert(sizeof(ListCell) == sizeof(T*));
  Assert(list == NIL || IsA(list, List));
  return {reinterpret_cast<T**>(list_head(list)), static_cast<size_t>(list_length(list))};
}

// Appends a copy of a struct that is not a node, made in the current memory context.
template <class T>
List* append_copy(List* list, const T& item) {
  static_assert(std::is_trivially_destructible_v<T>);
  return lappend(list, new (palloc(sizeof(T))) T(item));
}

}  // namespace winnow
