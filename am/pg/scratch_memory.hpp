// A memory context for what is allocated during one scope and needed no longer.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/memutils.h"
}

namespace winnow {

// PostgreSQL recycles contexts of this size, so one costs a few dozen nanoseconds and no malloc.
class ScratchMemory {
 public:
  ScratchMemory()
      : context_(pg_call([] {
          return AllocSetContextCreateInternal(CurrentMemoryContext, "winnow scratch",
                                               ALLOCSET_DEFAULT_SIZES);
        })),
        outer_(MemoryContextSwitchTo(context_)) {}
  ScratchMemory(const ScratchMemory&) = delete;
  ScratchMemory& operator=(const ScratchMemory&) = delete;

  // After an error, the context goes with its parent.
  ~ScratchMemory() {
    MemoryContextSwitchTo(outer_);
    if (may_release_resources()) MemoryContextDelete(context_);
  }

 private:
  MemoryContext context_;
  MemoryContext outer_;
};

}  // namespace winnow
