#include "text/index/packed_positions.hpp"

#include "text/index/rice_code.hpp"

namespace winnow {
namespace {

// In the first byte, above the width: up to kExtentBits, the width of each token's extent; and
// beyond that, kExtentBits plus the extent that all of them have.
constexpr uint32_t kExtentShift = 5;
constexpr uint32_t kExtentBits = 32 - kPositionBits;
constexpr uint32_t kMaxSharedExtent = (UINT8_MAX >> kExtentShift) - kExtentBits;

constexpr const char* kTooFew = "a block has fewer positions than occurrences";

}  // namespace

void pack_positions(std::span<const uint32_t> steps, ByteWriter& out) {
  uint64_t sum = 0;
  uint32_t in_any = 0;
  uint32_t in_all = UINT32_MAX;
  for (const uint32_t step : steps) {
    sum += first_position(step);
    in_any |= step;
    in_all &= step;
  }
  const uint32_t extent = in_any >> kPositionBits;
  const bool is_shared = extent == in_all >> kPositionBits && extent <= kMaxSharedExtent;
  const uint32_t extent_bits = is_shared ? 0 : bits_needed(extent);
  const uint32_t extent_code = is_shared && extent > 0 ? kExtentBits + extent : extent_bits;
  const uint32_t low_bits = rice_low_bits(sum, steps.size());

  out.clear();
  out.put_byte(static_cast<uint8_t>(low_bits | extent_code << kExtentShift));
  const uint32_t mask = (1U << low_bits) - 1;
  if (is_shared) {
    put_bit_string(out, steps.size(), low_bits, [=](size_t i) { return steps[i] & mask; });
  } else {
    put_bit_string(out, steps.size(), low_bits + extent_bits, [=](size_t i) {
      return (steps[i] & mask) << extent_bits | steps[i] >> kPositionBits;
    });
  }
  put_unary(out, steps.size(), steps.size() + (sum >> low_bits),
            [=](size_t i) { return first_position(steps[i]) >> low_bits; });
}

void PositionReader::open(Bytes packed, uint64_t count) {
  ByteReader in(packed);
  const uint32_t widths = in.get_byte();
  const uint32_t extent_code = widths >> kExtentShift;
  steps_ = {.low_bits = widths % (1U << kExtentShift),
            .extent_bits = extent_code <= kExtentBits ? extent_code : 0,
            .shared_extent = extent_code <= kExtentBits ? 0 : extent_code - kExtentBits};
  check_stored(steps_.low_bits <= kPositionBits, "a block's positions are malformed");
  const size_t low_bytes = bit_string_bytes(count, steps_.low_bits + steps_.extent_bits);
  check_stored(low_bytes + bit_string_bytes(count, 1) <= in.remaining(), kTooFew);
  steps_.lows = in.get_bytes(low_bytes).data();
  steps_.highs = in.position();
  steps_.high_bytes = in.remaining();
}

void PositionReader::open_plain(Bytes packed, uint32_t bits, uint64_t count) {
  check_stored(bit_string_bytes(count, bits) <= packed.size(), kTooFew);
  steps_ = {.lows = packed.data(), .low_bits = bits};
}

void PositionReader::read_plain(uint64_t first, std::span<uint32_t> entries) const {
  for (uint32_t& entry : entries) entry = bit_string_value(steps_.lows, steps_.low_bits, first++);
}

}  // namespace winnow
