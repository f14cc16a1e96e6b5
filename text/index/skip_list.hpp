// The two levels of skip entries over a list's blocks. The lower is read a group at a time.
//
// A group's unit has the width of its blocks' last docs, as they lie from the group's start, and a
// bit string of them; the blocks' Impacts, if they have frequencies; and an AddressList of the
// blocks, and one of their positions if they have any. In the first format it is SkipEntry's.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "text/index/posting_format.hpp"
#include "text/index/run.hpp"
#include "text/index/term_field.hpp"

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

// A group's ascending addresses: the first, a width, and a bit string of their distances from it.
class AddressList {
 public:
  static void write(std::span<const Address> addresses, ByteWriter& out);
  void read(ByteReader& in, uint32_t count);
  void assign(std::span<const SkipEntry> entries);

  Address operator[](uint32_t block) const {
    return first_ + (bit_string_word(distances_.data(), bits_, block) & ~(UINT64_MAX << bits_));
  }

 private:
  static constexpr uint32_t kMaxBits = 48;

  Address first_;
  uint32_t bits_;
  std::array<uint8_t, bit_string_bytes(kGroupBlocks, kMaxBits) + sizeof(uint64_t)> distances_;
};

struct GroupAddresses {
  AddressList blocks;
  AddressList positions;
};

// `begin` is the first doc that the group covers. `positions` may be empty.
void write_skip_group(std::span<const SkipEntry> blocks, std::span<const Address> positions,
                      DocId begin, PostingDetail detail, ByteWriter& out);

class SkipList {
 public:
  SkipList(PageSource& pages, PostingDetail detail, bool is_first_format)
      : reader_(pages), detail_(detail), is_first_format_(is_first_format) {}

  void open(Run groups, uint32_t posting_count, DocId doc_count);

  std::span<const SkipEntry> groups() const { return groups_; }

  // The first group whose last doc is at least `doc`, or the number of groups.
  uint32_t group_of(DocId doc) const;

  // The blocks' last docs, and either their impacts or, given room for those, their addresses.
  void load(uint32_t index, SkipGroup& group, GroupAddresses* addresses = nullptr);

 private:
  void unpack(ByteReader in, uint32_t count, SkipGroup& group, GroupAddresses* addresses) const;

  RunReader reader_;
  PostingDetail detail_;
  bool is_first_format_;
  uint32_t block_count_ = 0;
  std::vector<SkipEntry> groups_;
};

}  // namespace winnow
