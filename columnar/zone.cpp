#include "columnar/zone.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "columnar/bit_packing.hpp"

namespace winnow {
namespace {

using Values = std::span<const int64_t>;
using Flags = std::span<const uint8_t>;

// Codes on a line cannot be compared packed, so a line has to save this many bits a doc.
constexpr unsigned kBitsALineSaves = 3;

// Keeps a slope times a position within 63 bits.
constexpr uint64_t kMaxLineRise = uint64_t{1} << 48;

uint64_t distance(int64_t from, int64_t to) {
  return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

uint64_t common_divisor(uint64_t divisor, Values distinct, size_t first, size_t last) {
  for (size_t i = first; i < last && divisor != 1; ++i) {
    const uint64_t gap = distance(distinct[i], distinct[i + 1]);
    divisor = divisor == 0 ? gap : std::gcd(divisor, gap % divisor);
  }
  return divisor;
}

// Sets the width, and NULL's code, from the rest.
void fit_codes(ZoneEncoding& encoding, bool has_nulls) {
  const uint64_t last = encoding.last_regular + encoding.outliers + (has_nulls ? 1 : 0);
  const unsigned bits = last < encoding.last_regular ? 64 : bits_needed(last);
  encoding.bits = static_cast<uint8_t>(bits > ZoneEncoding::kMaxUnalignedBits ? 64 : bits);
  encoding.null_code = has_nulls ? last : UINT64_MAX;
}

size_t stored_bits(const ZoneEncoding& encoding, size_t docs) {
  return docs * encoding.bits + size_t{encoding.outliers} * 64;
}

// The smallest frame of reference, trying each way to set the extreme values aside.
ZoneEncoding choose_frame(Values distinct, size_t docs, bool has_nulls) {
  const size_t last = distinct.size() - 1;
  const size_t most = std::min<size_t>(ZoneEncoding::kMaxOutliers, last / 2);
  const size_t middle_end = last - most;
  const uint64_t middle_divisor = common_divisor(0, distinct, most, middle_end);

  std::optional<ZoneEncoding> best;
  for (size_t low = 0; low <= most; ++low) {
    const size_t most_high = std::min(most, ZoneEncoding::kMaxOutliers - low);
    uint64_t divisor = common_divisor(middle_divisor, distinct, low, most);
    divisor = common_divisor(divisor, distinct, middle_end, last - most_high);
    for (size_t high = most_high;; --high) {
      ZoneEncoding frame;
      frame.base = static_cast<uint64_t>(distinct[low]);
      frame.divisor = std::max<uint64_t>(divisor, 1);
      frame.last_regular = distance(distinct[low], distinct[last - high]) / frame.divisor;
      frame.low_outliers = static_cast<uint8_t>(low);
      frame.outliers = static_cast<uint8_t>(low + high);
      fit_codes(frame, has_nulls);
      if (!best || stored_bits(frame, docs) < stored_bits(*best, docs)) best = frame;
      if (high == 0) break;
      divisor = common_divisor(divisor, distinct, last - high, last - high + 1);
    }
  }
  return *best;
}

// Codes that are the values themselves. A zone has too few docs to use every code, so one of those
// from the top is free for NULL.
ZoneEncoding whole_values(Values distinct) {
  ZoneEncoding encoding;
  encoding.base = static_cast<uint64_t>(INT64_MIN);
  encoding.last_regular = UINT64_MAX;
  encoding.bits = 64;
  for (size_t i = distinct.size();
       i-- > 0 && distance(INT64_MIN, distinct[i]) == encoding.null_code;) {
    --encoding.null_code;
  }
  return encoding;
}

// Tilts a frame along the line from its first regular value to its last, if that pays. `codes`
// holds the frame's codes, and is changed with it.
void try_line(ZoneEncoding& frame, std::span<uint64_t> codes, bool has_nulls) {
  const auto is_regular = [&](uint64_t code) {
    return code - frame.low_outliers <= frame.last_regular;
  };
  if (frame.bits < kBitsALineSaves || frame.last_regular >= kMaxLineRise) return;
  const auto first = std::find_if(codes.begin(), codes.end(), is_regular);
  const auto last = std::find_if(codes.rbegin(), codes.rend(), is_regular).base() - 1;
  if (last - first < std::ssize(codes) / 2 || last == first) return;

  ZoneEncoding line = frame;
  const auto rise = static_cast<int64_t>((*last - *first) << ZoneEncoding::kSlopeShift);
  line.slope = static_cast<uint64_t>(rise / (last - first));
  const auto residual = [&](uint32_t i) {
    return static_cast<int64_t>(codes[i] - frame.low_outliers - line.line(i));
  };
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
  for (uint32_t i = 0; i < codes.size(); ++i) {
    if (!is_regular(codes[i])) continue;
    lowest = std::min(lowest, residual(i));
    highest = std::max(highest, residual(i));
  }
  line.base += static_cast<uint64_t>(lowest) * line.divisor;
  line.last_regular = distance(lowest, highest);
  fit_codes(line, has_nulls);
  if (line.bits + kBitsALineSaves > frame.bits) return;

  for (uint32_t i = 0; i < codes.size(); ++i) {
    if (is_regular(codes[i])) {
      codes[i] = distance(lowest, residual(i)) + line.low_outliers;
    } else if (codes[i] >= frame.low_outliers) {
      codes[i] -= frame.last_regular - line.last_regular;
    }
  }
  frame = line;
}

uint64_t code_in_frame(const ZoneEncoding& frame, Values outliers, int64_t value) {
  const uint64_t from_base = static_cast<uint64_t>(value) - frame.base;
  if (from_base <= frame.last_regular * frame.divisor) {
    return (frame.divisor == 1 ? from_base : from_base / frame.divisor) + frame.low_outliers;
  }
  const auto index = static_cast<uint64_t>(
      std::lower_bound(outliers.begin(), outliers.end(), value) - outliers.begin());
  return index < frame.low_outliers ? index : index + frame.last_regular + 1;
}

}  // namespace

EncodedZone encode_zone(Values values, Flags is_null, Values sorted) {
  EncodedZone result;
  Zone& zone = result.zone;
  zone.doc_count = static_cast<uint16_t>(values.size());
  zone.null_count = static_cast<uint16_t>(values.size() - sorted.size());
  result.codes.resize(values.size());
  ZoneEncoding& encoding = zone.encoding;
  if (zone.all_null()) {
    encoding.null_code = 0;
    return result;
  }
  zone.min = sorted.front();
  zone.max = sorted.back();

  std::vector<int64_t> distinct(sorted.begin(), sorted.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  encoding = choose_frame(distinct, values.size(), zone.null_count > 0);
  if (encoding.bits == 64) encoding = whole_values(distinct);

  result.outliers.assign(distinct.begin(), distinct.begin() + encoding.low_outliers);
  result.outliers.insert(result.outliers.end(),
                         distinct.end() - (encoding.outliers - encoding.low_outliers),
                         distinct.end());
  for (size_t i = 0; i < values.size(); ++i) {
    result.codes[i] =
        is_null[i] != 0 ? encoding.null_code : code_in_frame(encoding, result.outliers, values[i]);
  }
  try_line(encoding, result.codes, zone.null_count > 0);
  return result;
}

}  // namespace winnow
