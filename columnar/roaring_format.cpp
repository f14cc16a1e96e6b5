#include "columnar/roaring_format.hpp"

#include <algorithm>
#include <bit>

namespace winnow {
namespace {

constexpr uint32_t kCookieWithoutRuns = 12346;
constexpr uint32_t kCookieWithRuns = 12347;
constexpr uint32_t kFewestContainersWithOffsets = 4;
constexpr uint32_t kContainerValues = 1U << 16;
constexpr uint32_t kMaxArrayValues = 4096;

using Values = std::vector<uint32_t>;

void check(bool valid) { check_stored(valid, "a set of docs is malformed"); }

void read_runs(ByteReader& in, uint32_t base, Values& values) {
  for (auto runs = in.get<uint16_t>(); runs > 0; --runs) {
    const uint32_t first = in.get<uint16_t>();
    const uint32_t end = first + in.get<uint16_t>() + 1U;
    check((values.empty() || base + first > values.back()) && end <= kContainerValues);
    for (uint32_t low = first; low < end; ++low) values.push_back(base + low);
  }
}

void read_array(ByteReader& in, uint32_t base, uint32_t cardinality, Values& values) {
  while (values.size() < cardinality) {
    const uint32_t value = base + in.get<uint16_t>();
    check(values.empty() || value > values.back());
    values.push_back(value);
  }
}

void read_bitset(ByteReader& in, uint32_t base, Values& values) {
  for (uint32_t low = 0; low < kContainerValues; low += 64) {
    for (auto bits = in.get<uint64_t>(); bits != 0; bits &= bits - 1) {
      values.push_back(base + low + std::countr_zero(bits));
    }
  }
}

// Pairs of a first value and how many follow it.
std::vector<uint16_t> runs_of(const Values& values) {
  std::vector<uint16_t> runs;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i > 0 && values[i] == values[i - 1] + 1) {
      ++runs.back();
    } else {
      runs.insert(runs.end(), {static_cast<uint16_t>(values[i]), 0});
    }
  }
  return runs;
}

}  // namespace

void read_roaring(Bytes bytes, const std::function<void(std::span<const uint32_t>)>& visit) {
  ByteReader in(bytes);
  const auto cookie = in.get<uint32_t>();
  const bool has_runs = (cookie & 0xFFFF) == kCookieWithRuns;
  check(has_runs || cookie == kCookieWithoutRuns);
  const size_t containers = has_runs ? (cookie >> 16) + 1 : in.get<uint32_t>();
  const Bytes is_run = in.get_bytes(has_runs ? (containers + 7) / 8 : 0);
  ByteReader headers(in.get_bytes(containers * 2 * sizeof(uint16_t)));
  if (!has_runs || containers >= kFewestContainersWithOffsets) {
    in.get_bytes(containers * sizeof(uint32_t));  // offsets, for readers that seek
  }

  Values values;
  for (size_t i = 0; i < containers; ++i) {
    const uint32_t base = headers.get<uint16_t>() * kContainerValues;
    const uint32_t cardinality = headers.get<uint16_t>() + 1U;
    check(values.empty() || base > values.back());
    values.clear();
    if (has_runs && ((is_run[i / 8] >> (i % 8)) & 1) != 0) {
      read_runs(in, base, values);
    } else if (cardinality <= kMaxArrayValues) {
      read_array(in, base, cardinality, values);
    } else {
      read_bitset(in, base, values);
    }
    check(values.size() == cardinality);
    visit(values);
  }
  check(in.at_end());
}

void RoaringWriter::add(uint32_t value) {
  if (!values_.empty() && value / kContainerValues != values_.back() / kContainerValues) {
    write_container();
  }
  values_.push_back(value);
}

void RoaringWriter::write_container() {
  const std::vector<uint16_t> runs = runs_of(values_);
  const bool has_runs = 1 + runs.size() < std::min<size_t>(values_.size(), kMaxArrayValues);
  containers_.push_back({.key = static_cast<uint16_t>(values_.front() / kContainerValues),
                         .cardinality_less_one = static_cast<uint16_t>(values_.size() - 1),
                         .offset = static_cast<uint32_t>(contents_.size()),
                         .has_runs = has_runs});
  if (has_runs) {
    contents_.put(static_cast<uint16_t>(runs.size() / 2));
    for (const uint16_t number : runs) contents_.put(number);
  } else if (values_.size() <= kMaxArrayValues) {
    for (const uint32_t value : values_) contents_.put(static_cast<uint16_t>(value));
  } else {
    uint8_t* bits = contents_.extend(kContainerValues / 8);
    for (const uint32_t value : values_) bits[value % kContainerValues / 8] |= 1U << (value % 8);
  }
  values_.clear();
}

std::vector<uint8_t> RoaringWriter::finish() {
  if (!values_.empty()) write_container();
  const auto count = static_cast<uint32_t>(containers_.size());
  const bool has_runs = std::ranges::any_of(containers_, &Container::has_runs);
  ByteWriter out;
  if (has_runs) {
    out.put(kCookieWithRuns | ((count - 1) << 16));
    uint8_t* is_run = out.extend((count + 7) / 8);
    for (size_t i = 0; i < count; ++i) is_run[i / 8] |= containers_[i].has_runs << (i % 8);
  } else {
    out.put(kCookieWithoutRuns);
    out.put(count);
  }
  for (const Container& container : containers_) {
    out.put(container.key);
    out.put(container.cardinality_less_one);
  }
  if (!has_runs || count >= kFewestContainersWithOffsets) {
    const auto start = static_cast<uint32_t>(out.size() + count * sizeof(uint32_t));
    for (const Container& container : containers_) out.put(start + container.offset);
  }
  out.put_bytes(contents_.bytes());
  return {out.bytes().begin(), out.bytes().end()};
}

}  // namespace winnow
