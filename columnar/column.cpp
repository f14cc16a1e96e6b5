// Reads a column's values, and tests them against ranges.
#include "columnar/column.hpp"

#include <algorithm>

#include "columnar/value_test.hpp"

namespace winnow {
namespace {

// Past this many ranges, one pass over the values beats a pass over the codes for each.
constexpr size_t kMaxRangesOnCodes = 4;

// What codes of no bits are read from.
constexpr std::array<uint8_t, kPageSlack> kNoCodes{};

// The piece is a copy, which stays in registers.
template <class Piece>
void read_run(const Piece piece, std::span<const DocId> docs, int64_t* values, bool* is_null) {
  const auto read_with = [&](auto value_of) {
    for (size_t i = 0; i < docs.size(); ++i) {
      const uint64_t code = piece.code(docs[i]);
      const bool null = code == piece.encoding.null_code;
      is_null[i] = null;
      values[i] = value_of(code, docs[i], null);
    }
  };
  if (piece.encoding.slope == 0 && piece.encoding.outliers == 0) {
    read_with([&](uint64_t code, DocId /*doc*/, bool null) {
      const uint64_t value = piece.encoding.base + code * piece.encoding.divisor;
      return static_cast<int64_t>(value & (uint64_t{null} - 1));  // a branch would be mispredicted
    });
  } else {
    read_with(
        [&](uint64_t code, DocId doc, bool null) { return null ? 0 : piece.value(code, doc); });
  }
}

void mark_in_zone(Column& column, std::span<const DocId> docs, std::span<const IntegerRange> ranges,
                  bool* flags) {
  const Zone& zone = column.zone_of(docs.front());
  ranges = ranges_overlapping(ranges, zone.min, zone.max);
  if (ranges.empty()) return;
  if (zone.is_within(ranges[0].low, ranges[0].high)) {
    std::fill_n(flags, docs.size(), true);
    return;
  }
  const bool compares_codes =
      zone.encoding.slope == 0 && zone.encoding.bits <= 32 && ranges.size() == 1;
  for (size_t i = 0; i < docs.size();) {
    const Column::OpenPiece piece = column.piece_of(docs[i]);
    const auto mark_where = [&](auto passes) {
      for (; i < docs.size() && docs[i] - piece.first < piece.count; ++i) {
        flags[i] |= passes(piece.code(docs[i]), docs[i]);
      }
    };
    if (compares_codes) {
      const std::pair<uint64_t, uint64_t> codes = piece.codes_in(ranges[0]);
      const uint64_t count = std::max(codes.first, codes.second) - codes.first;
      mark_where([&](uint64_t code, DocId /*doc*/) { return code - codes.first < count; });
    } else {
      mark_where([&](uint64_t code, DocId doc) {
        return code != piece.encoding.null_code && ranges_contain(ranges, piece.value(code, doc));
      });
    }
  }
}

}  // namespace

std::span<const IntegerRange> ranges_overlapping(std::span<const IntegerRange> ranges, int64_t min,
                                                 int64_t max) {
  if (min > max) return {};
  const auto first = std::partition_point(ranges.begin(), ranges.end(),
                                          [min](IntegerRange range) { return range.high < min; });
  return {first, std::partition_point(first, ranges.end(),
                                      [max](IntegerRange range) { return range.low <= max; })};
}

void Column::open_piece(DocId doc) {
  const Zone& zone = zone_of(doc);
  const unsigned bits = zone.encoding.bits;
  DocId first = window_start(doc);
  DocId end = first + zone.doc_count;
  piece_.count = 0;
  piece_.codes = kNoCodes.data();
  if (bits > 0) {
    const ColumnTop::Piece* piece = &top_->pieces[zone.first_piece];
    for (; doc - first >= piece->words * 64; ++piece) first += piece->words * 64;
    end = std::min(end, first + piece->words * 64);
    const size_t outlier_bytes = zone.encoding.outliers * sizeof(int64_t);
    const Bytes unit = units_.at(piece->address);
    check_stored(outlier_bytes + piece->words * bit_string_bytes(64, bits) <= unit.size(),
                 "a column runs past the end of its page");
    piece_.codes = unit.data() + outlier_bytes;
  }
  piece_.first = first;
  piece_.count = end - first;
  piece_.mask = bits == 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
  piece_.encoding = zone.encoding;
}

// Opens each piece that has a doc of the window, and calls visit(its words in the window).
template <class Visit>
void Column::for_each_piece(Window& window, Visit visit) {
  for (uint32_t w = 0; w < kWindowWords;) {
    if (window.words[w] == 0) {
      ++w;
      continue;
    }
    seek(window.start + w * 64);
    w = (piece_.first - window.start) / 64;
    visit(&window.words[w]);
    w += piece_.word_count();
  }
}

void Column::read(std::span<const DocId> docs, int64_t* values, bool* is_null) {
  for (size_t done = 0; done < docs.size();) {
    std::span<const DocId> run = docs.subspan(done);
    seek(run.front());
    const DocId end = piece_.first + piece_.count;
    if (run.back() >= end) run = {run.begin(), std::lower_bound(run.begin(), run.end(), end)};
    read_run(piece_, run, values + done, is_null + done);
    done += run.size();
  }
}

// Only without a slope, when codes are ordered as their values are.
uint64_t Column::OpenPiece::count_codes_below(int64_t value) const {
  uint64_t below = 0;
  while (below < encoding.outliers && outlier(below) < value) ++below;
  if (value > static_cast<int64_t>(encoding.base)) {
    const uint64_t reach = static_cast<uint64_t>(value) - encoding.base - 1;
    below += std::min(reach / encoding.divisor, encoding.last_regular) + 1;
  }
  return below;
}

// The first, and one past the last.
std::pair<uint64_t, uint64_t> Column::OpenPiece::codes_in(IntegerRange range) const {
  return {count_codes_below(range.low), range.high == INT64_MAX
                                            ? encoding.last_regular + 1 + encoding.outliers
                                            : count_codes_below(range.high + 1)};
}

void Column::OpenPiece::keep_in_range(uint64_t* words, IntegerRange range) const {
  const auto [low, end] = codes_in(range);
  if (low >= end) {
    std::fill_n(words, word_count(), 0);
    return;
  }
  packing_kernels().keep_in_range(codes, encoding.bits, static_cast<uint32_t>(low),
                                  static_cast<uint32_t>(end - low - 1), words, word_count());
}

void Column::compare_codes(Window& window, std::span<const IntegerRange> ranges) {
  const auto compare = [this](Window& docs, IntegerRange range) {
    for_each_piece(docs, [&](uint64_t* words) { piece_.keep_in_range(words, range); });
  };
  if (ranges.size() == 1) {
    compare(window, ranges.front());
    return;
  }
  Window missing = window;
  for (const IntegerRange range : ranges) {
    Window found = missing;
    compare(found, range);
    missing.subtract(found);
  }
  window.subtract(missing);
}

void Column::compare_values(Window& window, std::span<const IntegerRange> ranges) {
  keep_values_where(*this, window,
                    [ranges](int64_t value) { return ranges_contain(ranges, value); });
}

void Column::keep_in_ranges(Window& window, std::span<const IntegerRange> ranges) {
  const Zone& zone = zone_of(window.start);
  ranges = ranges_overlapping(ranges, zone.min, zone.max);
  if (ranges.empty()) {
    window.clear(window.start);
    return;
  }
  if (zone.is_within(ranges[0].low, ranges[0].high)) return;
  if (zone.encoding.slope == 0 && zone.encoding.bits <= 32 && ranges.size() <= kMaxRangesOnCodes) {
    compare_codes(window, ranges);
  } else {
    compare_values(window, ranges);
  }
}

void Column::mark_in_ranges(std::span<const DocId> docs, std::span<const IntegerRange> ranges,
                            bool* flags) {
  for_each_run(docs, [&](std::span<const DocId> run) {
    mark_in_zone(*this, run, ranges, flags + (run.data() - docs.data()));
  });
}

void Column::keep_null(Window& window) {
  Window values = window;
  keep_not_null(values);
  window.subtract(values);
}

}  // namespace winnow
