// Gives an index's free pages back to the file system: moves segments toward the start of the file,
// and cuts off its end.
#pragma once

#include "am/index/merge.hpp"

namespace winnow {

// Whether much of the file holds no segment.
bool is_worth_shrinking(Relation index);

// Whether its table's vacuum_truncate allows cutting it.
bool may_be_truncated(Relation index);

// Whether the lock of a cut would be replayed, as far as this server can tell: it has a WAL sender,
// a physical slot or an archive.
bool may_have_standby(Relation index);

// Whether the table's option has been turned off since. It never waits for the table.
bool shrinking_is_off(Relation index);

// Moves one index's files down, one at a step, so that others can have the merge lock in between.
class FileMover {
 public:
  enum class Step : uint8_t {
    Moved,
    Waiting,   // for the readers of retired pages
    Finished,  // the last file is low enough, or too large for the room below it
  };

  Step step(const MergeLock& lock, const MergePacer& pace);

 private:
  bool started_ = false;
  size_t moves_left_ = 0;  // seals may keep adding files at the end
  int steps_waited_ = 0;
  Owner tried_list_ = Owner::None;
};

// Whether truncate_index() would gain enough to be worth its lock.
bool has_free_end(Relation index);

// The caller holds AccessExclusiveLock on the index.
void truncate_index(Relation index);

// Moves and cuts in this backend, since no worker can see the index. An open scan prevents the cut.
void shrink_temporary_index(Relation index);

}  // namespace winnow
