// The PostgreSQL errors that C++ may catch and go on from, without an abort.
#pragma once

#include "am/pg/boundary.hpp"

#include <optional>

namespace winnow {

namespace detail {
// While this is set, destructors release their resources although an exception unwinds.
extern bool error_is_recoverable;
}  // namespace detail

// For a PostgresError whose raising left nothing held that a destructor does not release, and was
// not under a buffer lock. If nobody catches it, it is raised like any other.
template <class Recoverable>
[[noreturn]] void throw_recoverable(Recoverable error) {
  static_assert(std::is_base_of_v<PostgresError, Recoverable>);
  detail::error_is_recoverable = true;
  throw error;
}

// Returns the error of that type that ended `body`, if one did.
template <class Recoverable, class Body>
std::optional<Recoverable> catch_recoverable(Body&& body) {
  MemoryContextData* const memory = CurrentMemoryContext;
  try {
    body();
    return std::nullopt;
  } catch (const Recoverable& error) {
    detail::error_is_recoverable = false;
    MemoryContextSwitchTo(memory);
    return error;
  }
}

}  // namespace winnow
