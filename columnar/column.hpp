// A fast field: a nullable 64-bit integer for each doc of a segment, read in constant time.
//
// The docs are cut into zones (zone.hpp), whose maps and encodings stay in memory in a ColumnTop. A
// zone's codes lie in pieces, cut at multiples of 64 docs where a page fills. Each piece is a unit:
//
//     int64 outliers[], a bit string of codes padded to a multiple of 64
//
// A zone whose codes take no bits has no piece.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "columnar/bit_packing.hpp"
#include "columnar/byte_stream.hpp"
#include "columnar/doc_set.hpp"
#include "columnar/unit_stream.hpp"
#include "columnar/zone.hpp"

namespace winnow {

// Both ends are included, and low <= high.
struct IntegerRange {
  int64_t low;
  int64_t high;

  bool operator==(const IntegerRange&) const = default;
};

// Whether one of the sorted, disjoint `ranges`, of which there is at least one, has the value.
inline bool ranges_contain(std::span<const IntegerRange> ranges, int64_t value) {
  const IntegerRange* range = ranges.data();
  for (size_t count = ranges.size(); count > 1; count -= count / 2) {
    if (range[count / 2].low <= value) range += count / 2;
  }
  const auto low = static_cast<uint64_t>(range->low);
  return static_cast<uint64_t>(value) - low <= static_cast<uint64_t>(range->high) - low;
}

struct ColumnTop {
  struct Piece {
    Address address;
    uint32_t words;  // it has 64 docs for each
  };

  // The bounds of kGroupZones zones, which spare a search for the best values a look at each zone.
  struct ZoneGroup {
    IntegerRange values{INT64_MAX, INT64_MIN};  // empty if every doc is NULL
    bool has_nulls = false;
  };
  static constexpr uint32_t kGroupZones = 16;

  void write(ByteWriter& out) const;
  static ColumnTop read(ByteReader& in, DocId doc_count);
  void add_zone(const Zone& zone);

  DocId doc_count = 0;
  DocId null_count = 0;
  int64_t min = INT64_MAX;  // above `max` if every doc is NULL
  int64_t max = INT64_MIN;
  std::vector<Zone> zones;
  std::vector<ZoneGroup> zone_groups;  // not stored
  std::vector<Piece> pieces;
  std::vector<int64_t> quantiles;  // evenly spaced in the sorted values, from `min` to `max`
};

// Takes the docs in order, and holds one zone of them at a time.
class ColumnWriter {
 public:
  explicit ColumnWriter(UnitWriter& units) : units_(&units) {}

  void add(int64_t value) { append(value, false); }
  void add(std::optional<int64_t> value) { append(value.value_or(0), !value); }
  void add_null() { append(0, true); }

  // The caller flushes the UnitWriter.
  ColumnTop finish();

 private:
  void append(int64_t value, bool is_null);
  void write_zone();
  void write_pieces(EncodedZone& encoded);
  void sample(std::span<const int64_t> sorted);

  UnitWriter* units_;
  ColumnTop top_;
  std::vector<int64_t> values_;
  std::vector<uint8_t> is_null_;
  std::vector<int64_t> sample_;
  uint64_t sample_stride_ = 1;
};

// A reader, cheap to make, that holds one page. The top must outlive it. A damaged page can yield a
// value outside the zone map, so check one before using it as an index.
class Column {
 public:
  Column(const ColumnTop& top, PageSource& pages) : top_(&top), units_(pages) {}
  Column(const Column& other) : top_(other.top_), units_(other.units_) {}
  Column(Column&&) noexcept = default;
  Column& operator=(Column&&) noexcept = default;

  const ColumnTop& top() const { return *top_; }

  // For visiting the best zones first.
  std::span<const Zone> zones() const { return top_->zones; }
  const Zone& zone_of(DocId doc) const {
    check_stored(doc < top_->doc_count, "a doc is past the end of its segment");
    return top_->zones[doc / kZoneDocs];
  }

  std::optional<int64_t> get(DocId doc) {
    seek(doc);
    const uint64_t code = piece_.code(doc);
    if (code == piece_.encoding.null_code) return std::nullopt;
    return piece_.value(code, doc);
  }

  // For each of `docs`, which ascend, writes its value (0 for a NULL) and whether it is NULL.
  void read(std::span<const DocId> docs, int64_t* values, bool* is_null);

  // Each clears the bits of the other docs. The ranges are sorted and disjoint.
  void keep_in_ranges(Window& window, std::span<const IntegerRange> ranges);
  void keep_in_range(Window& window, IntegerRange range) { keep_in_ranges(window, {&range, 1}); }
  void keep_not_null(Window& window) { keep_in_range(window, {INT64_MIN, INT64_MAX}); }
  void keep_null(Window& window);

  // The same for ascending docs: sets the flags of those in the ranges.
  void mark_in_ranges(std::span<const DocId> docs, std::span<const IntegerRange> ranges,
                      bool* flags);

  struct OpenPiece {
    uint64_t code(DocId doc) const {
      return bit_string_word(codes, encoding.bits, doc - first) & mask;
    }
    int64_t value(uint64_t code, DocId doc) const {
      const uint64_t n = code - encoding.low_outliers;
      if (n <= encoding.last_regular) [[likely]] {
        return encoding.regular_value(n, doc % kZoneDocs);
      }
      return outlier(code < encoding.low_outliers ? code : code - encoding.last_regular - 1);
    }
    int64_t outlier(uint64_t index) const {
      check_stored(index < encoding.outliers, "a column has a code without a value");
      return load_unaligned<int64_t>(codes - (encoding.outliers - index) * sizeof(int64_t));
    }
    uint32_t word_count() const { return (count + 63) / 64; }
    uint64_t count_codes_below(int64_t value) const;
    std::pair<uint64_t, uint64_t> codes_in(IntegerRange range) const;
    void keep_in_range(uint64_t* words, IntegerRange range) const;

    DocId first = 0;
    uint32_t count = 0;
    const uint8_t* codes = nullptr;
    uint64_t mask = 0;
    ZoneEncoding encoding;
  };

  // For loops over the codes themselves. Valid until the next read.
  const OpenPiece& piece_of(DocId doc) {
    seek(doc);
    return piece_;
  }

 private:
  void seek(DocId doc) {
    if (doc - piece_.first >= piece_.count) [[unlikely]] {
      open_piece(doc);
    }
  }
  void open_piece(DocId doc);
  template <class Visit>
  void for_each_piece(Window& window, Visit visit);
  void compare_codes(Window& window, std::span<const IntegerRange> ranges);
  void compare_values(Window& window, std::span<const IntegerRange> ranges);

  const ColumnTop* top_;
  UnitReader units_;
  OpenPiece piece_;
};

// The ranges are sorted and disjoint, and must outlive the set. Null where the column's bounds show
// that no doc qualifies.
DocSetPtr docs_in_ranges(Column column, std::span<const IntegerRange> ranges);
DocSetPtr null_docs(Column column);

// About how many docs docs_in_ranges() has.
double estimate_in_ranges(const ColumnTop& top, std::span<const IntegerRange> ranges);

// Those of the sorted, disjoint `ranges` that have a value in [min, max].
std::span<const IntegerRange> ranges_overlapping(std::span<const IntegerRange> ranges, int64_t min,
                                                 int64_t max);

}  // namespace winnow
