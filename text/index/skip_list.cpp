#include "text/index/skip_list.hpp"

#include <algorithm>

#include "text/index/rice_code.hpp"

namespace winnow {
namespace {

constexpr size_t kUsualGroupBytes = 512;

void check_ascending(std::span<const SkipEntry> entries, DocId begin, DocId end) {
  bool valid = true;
  for (const SkipEntry& entry : entries) {
    valid &= entry.last_doc >= begin && entry.last_doc < end;
    begin = entry.last_doc + 1;
  }
  check_stored(valid, "skip entries are out of order");
}

}  // namespace

void AddressList::write(std::span<const Address> addresses, ByteWriter& out) {
  const uint64_t first = addresses.front().value();
  const uint32_t bits = bits_needed(addresses.back().value() - first);
  out.put_varint(first);
  out.put_byte(static_cast<uint8_t>(bits));
  put_bit_string(out, addresses.size(), bits,
                 [=](size_t i) { return addresses[i].value() - first; });
}

void AddressList::read(ByteReader& in, uint32_t count) {
  first_ = Address(in.get_varint());
  bits_ = in.get_byte();
  check_stored(bits_ <= kMaxBits, "skip entries are malformed");
  const Bytes distances = in.get_bytes(bit_string_bytes(count, bits_));
  std::copy(distances.begin(), distances.end(), distances_.begin());
}

void AddressList::assign(std::span<const SkipEntry> entries) {
  first_ = Address();
  bits_ = kMaxBits;
  for (size_t i = 0; i < entries.size(); ++i) {
    const uint64_t address = entries[i].address().value();
    std::memcpy(&distances_[bit_string_bytes(i, kMaxBits)], &address, sizeof address);
  }
}

void write_skip_group(std::span<const SkipEntry> blocks, std::span<const Address> positions,
                      DocId begin, PostingDetail detail, ByteWriter& out) {
  const uint32_t bits = bits_needed(blocks.back().last_doc - begin);
  out.put_byte(static_cast<uint8_t>(bits));
  put_bit_string(out, blocks.size(), bits, [=](size_t i) { return blocks[i].last_doc - begin; });
  std::array<Address, kGroupBlocks> addresses;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (detail != PostingDetail::Docs) out.put(blocks[i].impacts);
    addresses[i] = blocks[i].address();
  }
  AddressList::write({addresses.data(), blocks.size()}, out);
  if (!positions.empty()) AddressList::write(positions, out);
}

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

void SkipList::unpack(ByteReader in, uint32_t count, SkipGroup& group,
                      GroupAddresses* addresses) const {
  const uint32_t bits = in.get_byte();
  check_stored(bits < 32, "skip entries are malformed");
  const uint8_t* const last_docs = in.get_bytes(bit_string_bytes(count, bits)).data();
  const Bytes impacts = in.get_bytes(detail_ == PostingDetail::Docs ? 0 : count * sizeof(Impacts));
  const DocId begin = group.begin;
#pragma GCC unroll 4
  for (uint32_t i = 0; i < count; ++i) {
    group.blocks[i].last_doc = begin + bit_string_value(last_docs, bits, i);
  }
  if (addresses != nullptr) {
    addresses->blocks.read(in, count);
    if (detail_ == PostingDetail::Positions) addresses->positions.read(in, count);
    return;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < impacts.size() / sizeof(Impacts); ++i) {
    group.blocks[i].impacts = load_unaligned<Impacts>(&impacts[i * sizeof(Impacts)]);
  }
}

void SkipList::load(uint32_t index, SkipGroup& group, GroupAddresses* addresses) {
  const uint32_t count = std::min(kGroupBlocks, block_count_ - index * kGroupBlocks);
  ByteReader in(reader_.read(groups_[index].address(), false));
  group.index = index;
  group.begin = index == 0 ? 0 : groups_[index - 1].last_doc + 1;
  group.end = groups_[index].last_doc + 1;
  if (is_first_format_) {
    const Bytes entries = in.get_bytes(count * sizeof(SkipEntry));
    std::memcpy(group.blocks.data(), entries.data(), entries.size());
    if (addresses != nullptr) addresses->blocks.assign({group.blocks.data(), count});
  } else {
    prefetch(in.position(), kUsualGroupBytes);
    unpack(in, count, group, addresses);
  }
  for (uint32_t i = count; i < kGroupBlocks; ++i) group.blocks[i].last_doc = kNoDoc;
  check_ascending({group.blocks.data(), count}, group.begin, group.end);
  check_stored(group.blocks[count - 1].last_doc + 1 == group.end, "a skip group ends too early");
}

}  // namespace winnow
