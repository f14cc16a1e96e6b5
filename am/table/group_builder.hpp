// Gathers rows in memory, where they can be read back, and encodes them as a column group.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "am/table/frame_codec.hpp"
#include "am/table/group_format.hpp"

namespace winnow {

class GroupBuilder {
 public:
  struct Dictionary {
    DictionaryName name;
    FrameDictionary* content = nullptr;
  };

  // Is asked for the dictionary of each column of strings, and told the size of what it is for.
  class Dictionaries {
   public:
    virtual Dictionary for_column(uint32_t column, size_t bytes) = 0;

   protected:
    ~Dictionaries() = default;
  };

  // A column holds integers of `integer_bytes` bytes, or strings if that is 0.
  explicit GroupBuilder(std::span<const uint8_t> integer_bytes);

  // A row is one of these for each column, and then end_row().
  void add_null(uint32_t column);
  void add_integer(uint32_t column, int64_t value);
  void add_string(uint32_t column, Bytes value);
  void end_row();

  uint32_t rows() const { return rows_; }
  uint32_t columns() const { return static_cast<uint32_t>(columns_.size()); }
  size_t memory() const { return memory_; }
  bool is_full() const { return rows_ == kMaxGroupRows || memory_ >= kGroupBytes; }

  bool holds_integers(uint32_t column) const { return columns_[column].integer_bytes != 0; }
  std::optional<int64_t> integer(uint32_t column, uint32_t row) const;
  std::optional<Bytes> string(uint32_t column, uint32_t row) const;

  ByteWriter encode(Dictionaries& dictionaries) const;

 private:
  struct Column {
    uint8_t integer_bytes = 0;
    std::vector<uint8_t> is_null;
    std::vector<int64_t> values;  // for strings, where each ends
    ByteWriter strings;
  };

  void encode_strings(uint32_t column, Dictionaries& dictionaries, ByteWriter& description,
                      ByteWriter& data) const;

  std::vector<Column> columns_;
  uint32_t rows_ = 0;
  size_t memory_ = 0;
};

}  // namespace winnow
