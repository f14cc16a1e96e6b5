#include "am/table/group_reader.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace winnow {
namespace {

// Far above what a builder writes. They bound what damaged bytes can make a reader allocate.
constexpr size_t kMaxDescriptionBytes = size_t{2} << 20;
constexpr size_t kMaxFrameBytes = 2 * kMaxPackedValueBytes;

constexpr size_t kRunBytes = 2048;
constexpr size_t kReadAheadBytes = size_t{32} << 10;

// Marks the start of a string that is NULL.
constexpr uint32_t kNull = uint32_t{1} << 31;

uint32_t get_bounded(ByteReader& in, size_t low, size_t high, const char* what) {
  const uint64_t value = in.get_varint();
  check_stored(low <= value && value <= high, what);
  return static_cast<uint32_t>(value);
}

GroupPrefix read_prefix(GroupSource& source) {
  uint8_t bytes[sizeof(GroupPrefix)];
  source.read(0, bytes);
  const auto prefix = load_unaligned<GroupPrefix>(bytes);
  if (prefix.version != kGroupVersion) {
    throw Error(Error::Kind::Unsupported,
                "a column group has format version " + std::to_string(prefix.version) +
                    ", but this pg_winnow reads version " + std::to_string(kGroupVersion),
                "Install the version of pg_winnow that wrote the table.");
  }
  check_stored(prefix.rows >= 1 && prefix.rows <= kMaxGroupRows &&
                   prefix.columns <= kMaxGroupColumns &&
                   prefix.description_bytes <= kMaxDescriptionBytes,
               "its size is out of range");
  return prefix;
}

// Turns the lengths at the head of a frame into the place of each string.
void locate_strings(Bytes frame, std::span<uint32_t> starts) {
  ByteReader in(frame);
  const auto strings = starts.first(starts.size() - 1);
  for (uint32_t& length : strings) {
    length = get_bounded(in, 0, kMaxPackedValueBytes + 1, "a value is too long");
  }
  auto at = static_cast<uint32_t>(frame.size() - in.remaining());
  for (uint32_t& start : strings) {
    const uint32_t length = start;
    start = length == 0 ? at | kNull : at;
    at += length == 0 ? 0 : length - 1;
  }
  check_stored(at == frame.size(), "a frame's values do not fill it");
  starts.back() = at;
}

}  // namespace

GroupReader::GroupReader(GroupSource& source) {
  const GroupPrefix prefix = read_prefix(source);
  std::vector<uint8_t> description(prefix.description_bytes);
  source.read(sizeof prefix, description);

  rows_ = prefix.rows;
  columns_.resize(prefix.columns);
  memory_ = sizeof *this;
  ByteReader in(description);
  size_t offset = sizeof prefix + description.size();
  for (Column& column : columns_) describe_column(in, column, offset);
  check_stored(in.at_end(), "its description is too long");
}

void GroupReader::describe_column(ByteReader& in, Column& column, size_t& offset) {
  ColumnSummary& summary = column.summary;
  const size_t undescribed = in.remaining();
  const size_t data_start = offset;
  const uint8_t encoding = in.get_byte();
  check_stored(encoding <= static_cast<uint8_t>(ColumnEncoding::Repeated), "unknown encoding");
  summary.encoding = static_cast<ColumnEncoding>(encoding);
  summary.nulls = get_bounded(in, 0, rows_, "a column has more NULLs than rows");
  summary.raw_bytes = in.get_varint32();
  if (summary.encoding != ColumnEncoding::Strings) describe_codes(in, column, offset);
  if (summary.encoding != ColumnEncoding::Integers) describe_frames(in, column, offset);

  const size_t described = undescribed - in.remaining();
  summary.stored_bytes = static_cast<uint32_t>(described + offset - data_start);
  memory_ += sizeof column + column.frames.capacity() * sizeof(Frame) +
             column.codes.outliers.capacity() * sizeof(int64_t);
}

void GroupReader::describe_codes(ByteReader& in, Column& column, size_t& offset) const {
  column.summary.min = static_cast<int64_t>(in.get_varint());
  column.summary.max = static_cast<int64_t>(in.get_varint());

  Codes& codes = column.codes;
  ZoneEncoding& encoding = codes.encoding;
  encoding.base = in.get_varint();
  encoding.divisor = in.get_varint();
  encoding.slope = in.get_varint();
  encoding.last_regular = in.get_varint();
  encoding.null_code = in.get_varint() - 1;
  encoding.bits = in.get_byte();
  encoding.low_outliers = in.get_byte();
  encoding.outliers = in.get_byte();
  check_stored(encoding.bits <= ZoneEncoding::kMaxUnalignedBits || encoding.bits == 64,
               "its codes have an impossible width");
  codes.outliers.resize(encoding.outliers);
  for (int64_t& outlier : codes.outliers) outlier = static_cast<int64_t>(in.get_varint());

  while ((1U << codes.run_shift) < kMaxGroupRows &&
         bit_string_bytes(size_t{2} << codes.run_shift, encoding.bits) <= kRunBytes) {
    ++codes.run_shift;
  }
  codes.offset = offset;
  offset += bit_string_bytes(rows_, encoding.bits);
}

void GroupReader::describe_frames(ByteReader& in, Column& column, size_t& offset) const {
  DictionaryName& dictionary = column.summary.dictionary;
  dictionary.bytes = get_bounded(in, 0, FrameDictionary::kMaxBytes, "a dictionary is too large");
  if (dictionary.bytes != 0) dictionary.stored = in.get<StoredId>();

  const uint32_t fewest = column.summary.encoding == ColumnEncoding::Strings ? rows_ : 0;
  column.strings = get_bounded(in, fewest, rows_, "a column has the wrong number of values");
  for (uint32_t first = 0; first < column.strings;) {
    Frame frame{};
    frame.first_string = first;
    frame.strings = get_bounded(in, 1, column.strings - first, "a frame has too many values");
    frame.bytes = get_bounded(in, frame.strings, kMaxFrameBytes, "a frame has an impossible size");
    frame.stored_bytes = get_bounded(in, 1, kMaxFrameBytes, "a frame has an impossible size");
    frame.offset = offset;
    first += frame.strings;
    offset += frame.stored_bytes;
    column.frame_bytes += frame.bytes;
    column.frames.push_back(std::move(frame));
  }
  column.frames.shrink_to_fit();
}

void GroupReader::load_run(GroupSource& source, Codes& codes, uint32_t run) {
  const uint32_t first = run << codes.run_shift;
  const uint32_t count = std::min(rows_ - first, 1U << codes.run_shift);
  const size_t bytes = bit_string_bytes(count, codes.encoding.bits);
  auto loaded = std::make_unique<uint8_t[]>(bytes + kPageSlack);
  source.read(codes.offset + bit_string_bytes(first, codes.encoding.bits), {loaded.get(), bytes});
  codes.runs[run] = std::move(loaded);
  memory_ += bytes;
}

// A reader that has been through the two frames before this one is scanning, and reads ahead.
Bytes GroupReader::stored_frame(GroupSource& source, Column& column, size_t index) {
  const Frame& frame = column.frames[index];
  const size_t frame_end = frame.offset + frame.stored_bytes;
  if (frame.offset < column.stored_offset ||
      frame_end > column.stored_offset + column.stored.size()) {
    size_t end = frame_end;
    if (index >= 2 && column.current_frame == index - 1 && column.frames[index - 2].loaded) {
      const Frame& last = column.frames.back();
      end = std::min(last.offset + last.stored_bytes, end + kReadAheadBytes);
    }
    std::vector<uint8_t> stored(end - frame.offset);
    source.read(frame.offset, stored);
    memory_ += stored.size() - column.stored.size();
    column.stored = std::move(stored);
    column.stored_offset = frame.offset;
  }
  return Bytes(column.stored).subspan(frame.offset - column.stored_offset, frame.stored_bytes);
}

void GroupReader::load_frame(GroupSource& source, Column& column, size_t index) {
  Frame& frame = column.frames[index];
  const Bytes stored = stored_frame(source, column, index);
  const DictionaryName& name = column.summary.dictionary;
  FrameDictionary* dictionary = name.bytes != 0 ? &source.dictionary(name) : nullptr;

  std::unique_ptr<uint32_t[]> loaded(new uint32_t[frame.words()]);
  const std::span content(reinterpret_cast<uint8_t*>(&loaded[frame.strings + 1]), frame.bytes);
  decompress_frame(stored, dictionary, content);
  locate_strings(content, {loaded.get(), size_t{frame.strings} + 1});
  column.loaded_frames.push_back(static_cast<uint32_t>(index));
  frame.loaded = std::move(loaded);
  memory_ += frame.words() * sizeof(uint32_t);
}

void GroupReader::trim() {
  for (Column& column : columns_) {
    memory_ -= std::exchange(column.stored, {}).size();
    if (column.summary.encoding == ColumnEncoding::Repeated && column.frames.size() <= 2) continue;
    for (const uint32_t index : std::exchange(column.loaded_frames, {})) {
      if (column.is_scanned && index == column.current_frame) {
        column.loaded_frames.push_back(index);
        continue;
      }
      column.frames[index].loaded.reset();
      memory_ -= column.frames[index].words() * sizeof(uint32_t);
    }
  }
}

Bytes GroupReader::frame(GroupSource& source, uint32_t column, size_t index) {
  Column& from = columns_[column];
  if (!from.frames[index].loaded) load_frame(source, from, index);
  from.is_scanned = std::exchange(from.current_frame, index) == index;
  return {from.frames[index].content(), from.frames[index].bytes};
}

std::optional<Bytes> GroupReader::string(GroupSource& source, uint32_t column, uint32_t row) {
  Column& from = columns_[column];
  uint32_t number = row;
  if (from.summary.encoding == ColumnEncoding::Repeated) {
    const std::optional<int64_t> code = decode(source, from.codes, row);
    if (!code) return std::nullopt;
    check_stored(*code >= 0 && *code < from.strings, "a code stands for no value");
    number = static_cast<uint32_t>(*code);
  }

  size_t index = from.current_frame;
  if (number - from.frames[index].first_string >= from.frames[index].strings) {
    const auto after =
        std::partition_point(from.frames.begin(), from.frames.end(),
                             [number](const Frame& frame) { return frame.first_string <= number; });
    index = static_cast<size_t>(after - from.frames.begin()) - 1;
  }
  const Bytes content = frame(source, column, index);
  const uint32_t* start = &from.frames[index].loaded[number - from.frames[index].first_string];
  if ((start[0] & kNull) != 0) return std::nullopt;
  return content.subspan(start[0], (start[1] & ~kNull) - start[0]);
}

}  // namespace winnow
