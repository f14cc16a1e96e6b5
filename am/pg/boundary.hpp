// The only two crossings between C++ and PostgreSQL. Include this before any PostgreSQL header.
//
// ereport(ERROR) is a longjmp, which skips destructors, and an exception that reaches PostgreSQL
// kills the server. So C++ calls anything that may raise through pg_call(), and every function that
// PostgreSQL calls wraps its C++ in pg_entry(). A function that has no object with a destructor,
// and is called by PostgreSQL or from inside pg_call(), may be plain PostgreSQL C.
#pragma once

// These come first because c.h and port.h redefine names that they declare.
#include <libintl.h>

#include <exception>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

// The library hides its symbols, and before 16 PostgreSQL's macros do not export the entry points.
#define PGDLLEXPORT __attribute__((visibility("default")))

extern "C" {
#include "postgres.h"

#include "fmgr.h"
}

// pg_config.h defines this for C. The server's headers say pg_restrict.
#undef restrict

namespace winnow {

// A PostgreSQL error on its way through C++ frames. Never swallow one: only the abort that follows
// releases the locks and pins that the failed call held.
struct PostgresError {
  ErrorData* data;
};

namespace detail {
void call_postgres(void (*function)(void*), void* argument);
ErrorData* describe_current_exception() noexcept;
[[noreturn]] void raise(ErrorData* error);
void destroy_abandoned(void (*destroy)(void*), void* object) noexcept;
}  // namespace detail

// Runs `body`, which calls PostgreSQL, and turns an error into a PostgresError. No object with a
// destructor may be alive inside `body` while it calls PostgreSQL.
template <class Body>
auto pg_call(Body body) {
  using Result = decltype(body());
  if constexpr (std::is_void_v<Result>) {
    detail::call_postgres([](void* argument) { (*static_cast<Body*>(argument))(); }, &body);
  } else {
    static_assert(std::is_trivially_destructible_v<Result>);
    Result result{};
    pg_call([&] { result = body(); });
    return result;
  }
}

// Runs `body`, which is C++, and turns any exception into a PostgreSQL error.
template <class Body>
auto pg_entry(Body body) {
  ErrorData* error = nullptr;
  try {
    return body();
  } catch (...) {
    error = detail::describe_current_exception();
  }
  detail::raise(error);  // outside the handler, so that the exception is destroyed
}

// ereport(ERROR, ...) for C++ frames: WINNOW_RAISE(errcode(...), errmsg(...), errhint(...)).
#define WINNOW_RAISE(...)                                    \
  do {                                                       \
    ::winnow::pg_call([&] { ereport(ERROR, __VA_ARGS__); }); \
    pg_unreachable();                                        \
  } while (false)

// Whether a destructor may release pins, locks and relations. It may not while an exception unwinds
// or a memory context takes its objects with it: the abort releases them, or already has.
bool may_release_resources() noexcept;

// Makes an object that is destroyed when `context` is reset or deleted. By then its resources are
// the abort's to release, so an owner that ends normally has the object give them up first.
template <class T, class... Arguments>
T* make_in_context(MemoryContext context, Arguments&&... arguments) {
  auto* callback = static_cast<MemoryContextCallback*>(
      pg_call([&] { return MemoryContextAllocZero(context, sizeof(MemoryContextCallback)); }));
  T* object = new T(std::forward<Arguments>(arguments)...);
  callback->arg = object;
  callback->func = [](void* argument) {
    detail::destroy_abandoned([](void* owned) { delete static_cast<T*>(owned); }, argument);
  };
  MemoryContextRegisterResetCallback(context, callback);
  return object;
}

// Backs check_interrupts() and check_recursion() with PostgreSQL's own checks.
void install_interrupt_checks();

}  // namespace winnow
