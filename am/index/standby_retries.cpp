#include "am/index/standby_retries.hpp"

#include <algorithm>

#include "am/index/segment_list.hpp"
#include "columnar/interrupts.hpp"

extern "C" {
#include "access/transam.h"
}

namespace winnow {

bool reads_on_standby() { return TransactionStartedDuringRecovery(); }

// A file is dropped from the list before its blocks are reused, so one that is listed is damaged.
void StandbyRetries::note(const BlockReused& reused) {
  check_interrupts();
  for (const SegmentEntry& entry : read_segment_list(reused.index).segments) {
    if (entry.id() == reused.file || entry.deleted_file.owner() == reused.file) {
      raise_wrong_owner(reused.index, reused.block);
    }
  }
  pages_to_copy_ = std::max(pages_to_copy_, 2 * std::min(reused.file_pages, UINT32_MAX / 2));
}

}  // namespace winnow
