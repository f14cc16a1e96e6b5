#include "am/table/group_builder.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "columnar/bit_packing.hpp"
#include "columnar/interrupts.hpp"
#include "columnar/zone.hpp"

namespace winnow {
namespace {

static_assert(kMaxGroupRows <= kZoneDocs);

using Strings = std::vector<std::optional<Bytes>>;

size_t count_nulls(std::span<const uint8_t> is_null) {
  return static_cast<size_t>(std::count(is_null.begin(), is_null.end(), 1));
}

void begin_column(ColumnEncoding encoding, size_t nulls, size_t raw_bytes, ByteWriter& out) {
  out.put_byte(static_cast<uint8_t>(encoding));
  out.put_varint(nulls);
  out.put_varint(raw_bytes);
}

void put_codes(std::span<const int64_t> values, std::span<const uint8_t> is_null,
               ByteWriter& description, ByteWriter& data) {
  std::vector<int64_t> sorted;
  for (size_t row = 0; row < values.size(); ++row) {
    if (is_null[row] == 0) sorted.push_back(values[row]);
  }
  std::sort(sorted.begin(), sorted.end());
  const EncodedZone encoded = encode_zone(values, is_null, sorted);

  const ZoneEncoding& encoding = encoded.zone.encoding;
  description.put_varint(static_cast<uint64_t>(encoded.zone.min));
  description.put_varint(static_cast<uint64_t>(encoded.zone.max));
  for (const uint64_t number : {encoding.base, encoding.divisor, encoding.slope,
                                encoding.last_regular, encoding.null_code + 1}) {
    description.put_varint(number);
  }
  description.put_byte(encoding.bits);
  description.put_byte(encoding.low_outliers);
  description.put_byte(encoding.outliers);
  for (const int64_t outlier : encoded.outliers) {
    description.put_varint(static_cast<uint64_t>(outlier));
  }
  if (encoding.bits == 0) return;
  pack_bits(encoded.codes.data(), values.size(), encoding.bits,
            data.extend(bit_string_bytes(values.size(), encoding.bits)));
}

// Reading a value decompresses its whole frame. With a dictionary a frame of short values can be
// small at little cost, since it need not hold what they have in common.
bool is_frame_full(size_t strings, size_t bytes, bool has_dictionary) {
  return bytes >= kFrameBytes || (has_dictionary && strings >= 8 && bytes >= kFrameBytes / 4);
}

void put_frames(const Strings& strings, GroupBuilder::Dictionary dictionary,
                ByteWriter& description, ByteWriter& data) {
  description.put_varint(dictionary.name.bytes);
  if (dictionary.name.bytes != 0) description.put(dictionary.name.stored);
  description.put_varint(strings.size());

  ByteWriter frame;
  for (size_t first = 0, end = 0; first < strings.size(); first = end) {
    check_interrupts();
    frame.clear();
    for (size_t bytes = 0; end < strings.size(); ++end) {
      if (is_frame_full(end - first, frame.size() + bytes, dictionary.name.bytes != 0)) break;
      frame.put_varint(strings[end] ? strings[end]->size() + 1 : 0);
      bytes += strings[end] ? strings[end]->size() : 0;
    }
    for (size_t i = first; i < end; ++i) {
      if (strings[i]) frame.put_bytes(*strings[i]);
    }
    const size_t start = data.size();
    compress_frame(frame.bytes(), dictionary.content, data);
    description.put_varint(end - first);
    description.put_varint(frame.size());
    description.put_varint(data.size() - start);
  }
}

// Numbers the distinct strings, unless more than half of the rows would need a number of their own.
bool number_strings(const Strings& strings, Strings& distinct, std::vector<int64_t>& numbers) {
  std::unordered_map<std::string_view, int64_t> known;
  for (const auto& string : strings) {
    if (!string) {
      numbers.push_back(0);
      continue;
    }
    const auto [entry, is_new] = known.try_emplace(text_of(*string), std::ssize(distinct));
    if (is_new) distinct.push_back(string);
    if (distinct.size() * 2 > strings.size()) return false;
    numbers.push_back(entry->second);
  }
  return true;
}

}  // namespace

GroupBuilder::GroupBuilder(std::span<const uint8_t> integer_bytes)
    : columns_(integer_bytes.size()) {
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].integer_bytes = integer_bytes[i];
}

void GroupBuilder::add_null(uint32_t column) {
  Column& to = columns_[column];
  to.is_null.push_back(1);
  to.values.push_back(static_cast<int64_t>(to.strings.size()));
}

void GroupBuilder::add_integer(uint32_t column, int64_t value) {
  columns_[column].is_null.push_back(0);
  columns_[column].values.push_back(value);
}

void GroupBuilder::add_string(uint32_t column, Bytes value) {
  Column& to = columns_[column];
  to.strings.put_bytes(value);
  to.is_null.push_back(0);
  to.values.push_back(static_cast<int64_t>(to.strings.size()));
  memory_ += value.size();
}

void GroupBuilder::end_row() {
  ++rows_;
  memory_ += columns_.size() * sizeof(int64_t);
}

std::optional<int64_t> GroupBuilder::integer(uint32_t column, uint32_t row) const {
  if (columns_[column].is_null[row] != 0) return std::nullopt;
  return columns_[column].values[row];
}

std::optional<Bytes> GroupBuilder::string(uint32_t column, uint32_t row) const {
  const Column& from = columns_[column];
  if (from.is_null[row] != 0) return std::nullopt;
  const auto start = static_cast<size_t>(row == 0 ? 0 : from.values[row - 1]);
  return from.strings.bytes().subspan(start, static_cast<size_t>(from.values[row]) - start);
}

void GroupBuilder::encode_strings(uint32_t column, Dictionaries& dictionaries,
                                  ByteWriter& description, ByteWriter& data) const {
  const Column& from = columns_[column];
  Strings strings;
  for (uint32_t row = 0; row < rows_; ++row) strings.push_back(string(column, row));

  Strings distinct;
  std::vector<int64_t> numbers;
  const bool repeated = number_strings(strings, distinct, numbers);
  begin_column(repeated ? ColumnEncoding::Repeated : ColumnEncoding::Strings,
               count_nulls(from.is_null), from.strings.size(), description);
  if (repeated) put_codes(numbers, from.is_null, description, data);

  const Strings& stored = repeated ? distinct : strings;
  size_t bytes = 0;
  for (const auto& value : stored) bytes += value ? value->size() : 0;
  put_frames(stored, dictionaries.for_column(column, bytes), description, data);
}

ByteWriter GroupBuilder::encode(Dictionaries& dictionaries) const {
  ByteWriter description;
  ByteWriter data;
  for (uint32_t i = 0; i < columns(); ++i) {
    check_interrupts();
    if (!holds_integers(i)) {
      encode_strings(i, dictionaries, description, data);
      continue;
    }
    const Column& column = columns_[i];
    const size_t nulls = count_nulls(column.is_null);
    begin_column(ColumnEncoding::Integers, nulls, (rows_ - nulls) * column.integer_bytes,
                 description);
    put_codes(column.values, column.is_null, description, data);
  }

  ByteWriter group;
  group.put(GroupPrefix{.version = kGroupVersion,
                        .rows = static_cast<uint16_t>(rows_),
                        .columns = static_cast<uint16_t>(columns()),
                        .reserved = 0,
                        .description_bytes = static_cast<uint32_t>(description.size())});
  group.put_bytes(description.bytes());
  group.put_bytes(data.bytes());
  return group;
}

}  // namespace winnow
