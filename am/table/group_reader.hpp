// Reads values from a column group. It loads only the pieces that it is asked about, and keeps
// them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "am/table/frame_codec.hpp"
#include "am/table/group_format.hpp"
#include "columnar/bit_packing.hpp"
#include "columnar/zone.hpp"

namespace winnow {

// Where a group's bytes are. A reader outlives its sources, so each call is given one.
class GroupSource {
 public:
  // Fills `out`, or throws.
  virtual void read(size_t offset, std::span<uint8_t> out) = 0;
  virtual FrameDictionary& dictionary(const DictionaryName& name) = 0;

 protected:
  ~GroupSource() = default;
};

// Whatever the bytes are, a call returns a value or throws an Error. Columns and rows must exist.
class GroupReader {
 public:
  explicit GroupReader(GroupSource& source);

  uint32_t rows() const { return rows_; }
  uint32_t columns() const { return static_cast<uint32_t>(columns_.size()); }
  size_t memory() const { return memory_; }
  const ColumnSummary& summary(uint32_t column) const { return columns_[column].summary; }
  bool holds_integers(uint32_t column) const {
    return summary(column).encoding == ColumnEncoding::Integers;
  }

  std::optional<int64_t> integer(GroupSource& source, uint32_t column, uint32_t row) {
    return decode(source, columns_[column].codes, row);
  }
  // The bytes last until trim().
  std::optional<Bytes> string(GroupSource& source, uint32_t column, uint32_t row);

  // Frees the frames that another row is unlikely to need, and keeps what serves many rows.
  // That includes the frame that a scan is in, since a merge of partitions has many at once.
  void trim();

  // A column's frames before compression, which is what a dictionary is trained on.
  size_t frame_count(uint32_t column) const { return columns_[column].frames.size(); }
  size_t frame_bytes(uint32_t column) const { return columns_[column].frame_bytes; }
  Bytes frame(GroupSource& source, uint32_t column, size_t index);

 private:
  static constexpr unsigned kMinRunShift = 8;

  // The bit string is loaded in runs of 2^run_shift codes, of about one TOAST row each.
  struct Codes {
    ZoneEncoding encoding;
    std::vector<int64_t> outliers;
    size_t offset = 0;
    unsigned run_shift = kMinRunShift;
    std::unique_ptr<uint8_t[]> runs[kMaxGroupRows >> kMinRunShift];
  };

  struct Frame {
    uint32_t first_string;
    uint32_t strings;
    uint32_t bytes;
    uint32_t stored_bytes;
    size_t offset;
    // Once loaded: where each string starts and the last one ends, and then the frame itself.
    std::unique_ptr<uint32_t[]> loaded;

    size_t words() const { return size_t{strings} + 1 + (bytes + 3) / 4; }
    uint8_t* content() const { return reinterpret_cast<uint8_t*>(&loaded[strings + 1]); }
  };

  struct Column {
    ColumnSummary summary;
    Codes codes;
    std::vector<Frame> frames;
    uint32_t strings = 0;
    size_t frame_bytes = 0;
    size_t current_frame = 0;
    bool is_scanned = false;  // the last two values were in one frame, as a scan's mostly are
    std::vector<uint32_t> loaded_frames;
    std::vector<uint8_t> stored;  // compressed frames, from `stored_offset` on
    size_t stored_offset = 0;
  };

  void describe_column(ByteReader& in, Column& column, size_t& offset);
  void describe_codes(ByteReader& in, Column& column, size_t& offset) const;
  void describe_frames(ByteReader& in, Column& column, size_t& offset) const;

  std::optional<int64_t> decode(GroupSource& source, Codes& codes, uint32_t row) {
    const ZoneEncoding& encoding = codes.encoding;
    uint64_t code = 0;
    if (encoding.bits != 0) {
      const uint32_t run = row >> codes.run_shift;
      if (!codes.runs[run]) load_run(source, codes, run);
      code = bit_string_word(codes.runs[run].get(), encoding.bits, row - (run << codes.run_shift)) &
             (UINT64_MAX >> (64 - encoding.bits));
    }
    if (code == encoding.null_code) return std::nullopt;
    if (code >= encoding.low_outliers) {
      const uint64_t regular = code - encoding.low_outliers;
      if (regular <= encoding.last_regular) return encoding.regular_value(regular, row);
      code -= encoding.last_regular + 1;
    }
    check_stored(code < codes.outliers.size(), "a code stands for no value");
    return codes.outliers[code];
  }

  void load_run(GroupSource& source, Codes& codes, uint32_t run);
  Bytes stored_frame(GroupSource& source, Column& column, size_t index);
  void load_frame(GroupSource& source, Column& column, size_t index);

  uint32_t rows_ = 0;
  std::vector<Column> columns_;
  size_t memory_ = 0;
};

}  // namespace winnow
