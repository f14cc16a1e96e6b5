#include "am/storage/recent_buffers.hpp"

#include <array>

#include "am/pg/versions.hpp"

extern "C" {
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/buf_internals.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// Only guesses, which ReadRecentBuffer checks, so pages may share an entry and none is ever stale.
std::array<Buffer, 1 << 16> recent_buffers;

Buffer& recent_buffer(Oid file, BlockNumber block) {
  return recent_buffers[(file * 0x9E3779B1U + block) % recent_buffers.size()];
}

// The three cache misses that would otherwise follow one another.
void prefetch(Buffer buffer) {
  if (buffer == InvalidBuffer) return;
  const char* const page = BufferBlocks + static_cast<size_t>(buffer - 1) * BLCKSZ;
  __builtin_prefetch(GetBufferDescriptor(buffer - 1));
  __builtin_prefetch(page);
  __builtin_prefetch(page + BLCKSZ / 2);
}

// ReadRecentBuffer does not count a use, so a page that only it read would be evicted. It also
// takes the header's spinlock, which scales worse than ReadBuffer on a page that many backends are
// reading.
bool suits_shortcut(Buffer buffer) {
  const uint32 state = pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state);
  return BUF_STATE_GET_USAGECOUNT(state) == BM_MAX_USAGE_COUNT &&
         BUF_STATE_GET_REFCOUNT(state) == 0;
}

}  // namespace

PinnedBlock pin_recent_block(Relation relation, BlockNumber block) {
  if (RelationUsesLocalBuffers(relation)) return {relation, block};
  const std::pair<Oid, Oid> file = WINNOW_RELATION_FILE(relation);
  Buffer& recent = recent_buffer(file.second, block);
  prefetch(recent);
  prefetch(recent_buffer(file.second, block + 1));  // most readers go on to it

  return PinnedBlock(pg_call([&] {
    if (recent != InvalidBuffer && suits_shortcut(recent) &&
        ReadRecentBuffer({file.first, MyDatabaseId, file.second}, MAIN_FORKNUM, block, recent)) {
      pgstat_count_buffer_read(relation);
      pgstat_count_buffer_hit(relation);
      WINNOW_COUNT_IO_HIT();
    } else {
      recent = ReadBuffer(relation, block);
    }
    return recent;
  }));
}

}  // namespace winnow
