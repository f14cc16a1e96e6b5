#include "text/index/skip_list.hpp"

#include <algorithm>

namespace winnow {
namespace {

void check_ascending(std::span<const SkipEntry> entries, DocId begin, DocId end) {
  bool valid = true;
  for (const SkipEntry& entry : entries) {
    valid &= entry.last_doc >= begin && entry.last_doc < end;
    begin = entry.last_doc + 1;
  }
  check_stored(valid, "skip entries are out of order");
}

}  // namespace

void SkipList::open(Run groups, uint32_t posting_count, DocId doc_count) {
  block_count_ = (posting_count - 1) / kBlockDocs + 1;
  const size_t group_count = (block_count_ - 1) / kGroupBlocks + 1;
  check_stored(groups.size == group_count * sizeof(SkipEntry), "a skip list has the wrong size");
  const Bytes bytes = reader_.read(groups);
  groups_.resize(group_count);
  std::memcpy(groups_.data(), bytes.data(), bytes.size());
  check_ascending(groups_, 0, doc_count);
}

uint32_t SkipList::group_of(DocId doc) const {
  const auto is_before = [doc](const SkipEntry& group) { return group.last_doc < doc; };
  return std::partition_point(groups_.begin(), groups_.end(), is_before) - groups_.begin();
}

void SkipList::load(uint32_t index, SkipGroup& group) {
  const uint32_t count = std::min(kGroupBlocks, block_count_ - index * kGroupBlocks);
  const Bytes bytes = reader_.read({groups_[index].address(), count * sizeof(SkipEntry)});
  std::memcpy(group.blocks.data(), bytes.data(), bytes.size());
  for (uint32_t i = count; i < kGroupBlocks; ++i) group.blocks[i].last_doc = kNoDoc;

  group.index = index;
  group.begin = index == 0 ? 0 : groups_[index - 1].last_doc + 1;
  group.end = groups_[index].last_doc + 1;
  check_ascending({group.blocks.data(), count}, group.begin, group.end);
  check_stored(group.blocks[count - 1].last_doc + 1 == group.end, "a skip group ends too early");
}

}  // namespace winnow
