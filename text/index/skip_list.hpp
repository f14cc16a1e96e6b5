// The two levels of skip entries over a list's blocks. The lower is read a group at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "text/index/posting_format.hpp"
#include "text/index/run.hpp"

namespace winnow {

// The entries of one group's blocks. It covers the docs [begin, end).
struct SkipGroup {
  bool covers(DocId doc) const { return doc - begin < end - begin; }

  // The first block whose last doc is at least `doc`, which the group covers.
  uint32_t block_of(DocId doc) const {
    uint32_t block = 0;
    for (uint32_t step = kGroupBlocks / 2; step > 0; step /= 2) {
      block += blocks[block + step - 1].last_doc < doc ? step : 0;
    }
    return block;
  }

  uint32_t index = 0;
  DocId begin = 0;
  DocId end = 0;
  std::array<SkipEntry, kGroupBlocks> blocks;  // past the list's end, last_doc is kNoDoc
};

class SkipList {
 public:
  explicit SkipList(PageSource& pages) : reader_(pages) {}

  void open(Run groups, uint32_t posting_count, DocId doc_count);

  std::span<const SkipEntry> groups() const { return groups_; }

  // The first group whose last doc is at least `doc`, or the number of groups.
  uint32_t group_of(DocId doc) const;

  void load(uint32_t index, SkipGroup& group);

 private:
  RunReader reader_;
  uint32_t block_count_ = 0;
  std::vector<SkipEntry> groups_;
};

}  // namespace winnow
