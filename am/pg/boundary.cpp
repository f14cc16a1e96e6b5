#include "am/pg/boundary.hpp"

#include "am/pg/recoverable_error.hpp"
#include "columnar/error.hpp"
#include "columnar/interrupts.hpp"

extern "C" {
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"
}

namespace winnow {
namespace {

int abandoned_depth = 0;

// An exception other than a PostgresError is described here, because describing it must not fail.
struct {
  ErrorData data;
  char message[1024];
  char hint[1024];
} foreign_error;

int sqlstate_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::InvalidParameter:
      return ERRCODE_INVALID_PARAMETER_VALUE;
    case Error::Kind::InvalidText:
      return ERRCODE_INVALID_TEXT_REPRESENTATION;
    case Error::Kind::InvalidRegex:
      return ERRCODE_INVALID_REGULAR_EXPRESSION;
    case Error::Kind::LimitExceeded:
      return ERRCODE_PROGRAM_LIMIT_EXCEEDED;
    case Error::Kind::Unsupported:
      return ERRCODE_FEATURE_NOT_SUPPORTED;
    case Error::Kind::IndexCorrupted:
      return ERRCODE_INDEX_CORRUPTED;
    case Error::Kind::Internal:
      break;
  }
  return ERRCODE_INTERNAL_ERROR;
}

ErrorData* describe(int sqlstate, const char* message, const char* hint = "") {
  foreign_error.data.sqlerrcode = sqlstate;
  strlcpy(foreign_error.message, message, sizeof foreign_error.message);
  strlcpy(foreign_error.hint, hint, sizeof foreign_error.hint);
  return &foreign_error.data;
}

// A message may quote a user's UTF-8, cut anywhere. What the database cannot hold becomes '?'.
const char* in_server_encoding(char* text) {
  const int length = static_cast<int>(strlen(text));
  const int valid =
      GetDatabaseEncoding() == PG_UTF8 ? pg_encoding_verifymbstr(PG_UTF8, text, length) : 0;
  for (int i = valid; i < length; ++i) {
    if (IS_HIGHBIT_SET(text[i])) text[i] = '?';
  }
  return text;
}

}  // namespace

bool detail::error_is_recoverable = false;

void detail::call_postgres(void (*function)(void*), void* argument) {
  sigjmp_buf* const outer_handler = PG_exception_stack;
  ErrorContextCallback* const outer_context = error_context_stack;
  MemoryContextData* const memory = CurrentMemoryContext;
  sigjmp_buf handler;

  if (sigsetjmp(handler, 0) == 0) {
    PG_exception_stack = &handler;
    try {
      function(argument);
    } catch (...) {
      PG_exception_stack = outer_handler;
      throw;
    }
    PG_exception_stack = outer_handler;
    return;
  }

  PG_exception_stack = outer_handler;
  error_context_stack = outer_context;
  // The copy outlives any context that a destructor deletes on the way out.
  MemoryContextSwitchTo(CurTransactionContext != nullptr ? CurTransactionContext : memory);
  ErrorData* const error = CopyErrorData();
  FlushErrorState();
  MemoryContextSwitchTo(memory);
  throw PostgresError{error};
}

ErrorData* detail::describe_current_exception() noexcept {
  error_is_recoverable = false;
  try {
    throw;
  } catch (const PostgresError& error) {
    return error.data;
  } catch (const Error& error) {
    return describe(sqlstate_of(error.kind()), error.what(), error.hint().c_str());
  } catch (const std::bad_alloc&) {
    return describe(ERRCODE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return describe(ERRCODE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return describe(ERRCODE_INTERNAL_ERROR, "unknown C++ exception");
  }
}

void detail::raise(ErrorData* error) {
  if (error != &foreign_error.data) ReThrowError(error);
  ereport(
      ERROR, errcode(error->sqlerrcode),
      errmsg_internal("%s", in_server_encoding(foreign_error.message)),
      foreign_error.hint[0] != '\0' ? errhint("%s", in_server_encoding(foreign_error.hint)) : 0);
}

void detail::destroy_abandoned(void (*destroy)(void*), void* object) noexcept {
  ++abandoned_depth;
  destroy(object);
  --abandoned_depth;
}

bool may_release_resources() noexcept {
  return abandoned_depth == 0 && (std::uncaught_exceptions() == 0 || detail::error_is_recoverable);
}

void install_interrupt_checks() {
  set_interrupt_checks({
      .cancel =
          [] {
            if (INTERRUPTS_PENDING_CONDITION()) pg_call([] { ProcessInterrupts(); });
          },
      .stack_depth =
          [] {
            if (stack_is_too_deep()) pg_call([] { check_stack_depth(); });
          },
  });
}

}  // namespace winnow
