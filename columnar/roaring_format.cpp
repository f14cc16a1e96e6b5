#include "columnar/roaring_format.hpp"

#include "columnar/byte_stream.hpp"
#include "columnar/doc_set.hpp"

namespace winnow {
namespace {

constexpr uint32_t kCookieWithoutRuns = 12346;
constexpr uint32_t kCookieWithRuns = 12347;
constexpr uint32_t kFewestContainersWithOffsets = 4;
constexpr uint32_t kContainerValues = 1U << 16;
constexpr uint32_t kMaxArrayValues = 4096;

void check(bool valid) { check_stored(valid, "a set of docs is malformed"); }

void check_runs(ByteReader& in, uint32_t cardinality) {
  uint32_t end = 0;
  uint32_t total = 0;
  for (auto runs = in.get<uint16_t>(); runs > 0; --runs) {
    const uint32_t first = in.get<uint16_t>();
    const uint32_t length = in.get<uint16_t>() + 1U;
    check((total == 0 || first > end) && first + length <= kContainerValues);
    end = first + length;
    total += length;
  }
  check(total == cardinality);
}

void check_array(ByteReader& in, uint32_t cardinality) {
  for (int32_t previous = -1; cardinality > 0; --cardinality) {
    const int32_t value = in.get<uint16_t>();
    check(value > previous);
    previous = value;
  }
}

void check_bitset(ByteReader& in, uint32_t cardinality) {
  check(count_bits(in.get_bytes(kContainerValues / 8).data(), kContainerValues / 64) ==
        cardinality);
}

}  // namespace

void check_roaring_format(Bytes bytes) {
  ByteReader in(bytes);
  const auto cookie = in.get<uint32_t>();
  const bool has_runs = (cookie & 0xFFFF) == kCookieWithRuns;
  check(has_runs || cookie == kCookieWithoutRuns);
  const size_t containers = has_runs ? (cookie >> 16) + 1 : in.get<uint32_t>();
  const Bytes is_run = in.get_bytes(has_runs ? (containers + 7) / 8 : 0);
  ByteReader headers(in.get_bytes(containers * 2 * sizeof(uint16_t)));
  if (!has_runs || containers >= kFewestContainersWithOffsets) {
    in.get_bytes(containers * sizeof(uint32_t));  // offsets, which CRoaring ignores
  }

  int32_t previous_key = -1;
  for (size_t i = 0; i < containers; ++i) {
    const int32_t key = headers.get<uint16_t>();
    const uint32_t cardinality = headers.get<uint16_t>() + 1U;
    check(key > previous_key);
    previous_key = key;
    if (has_runs && ((is_run[i / 8] >> (i % 8)) & 1) != 0) {
      check_runs(in, cardinality);
    } else if (cardinality <= kMaxArrayValues) {
      check_array(in, cardinality);
    } else {
      check_bitset(in, cardinality);
    }
  }
  check(in.at_end());
}

}  // namespace winnow
