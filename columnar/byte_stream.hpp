// Varints and fixed-size values in a run of bytes. The reader checks every bound.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <vector>

#include "columnar/error.hpp"
#include "columnar/page.hpp"

namespace winnow {

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class T>
T load_unaligned(const uint8_t* from) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

class ByteWriter {
 public:
  void put_byte(uint8_t value) { bytes_.push_back(value); }
  void put_bytes(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  void put_varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) put_byte(static_cast<uint8_t>(value | 0x80));
    put_byte(static_cast<uint8_t>(value));
  }
  void put_string(std::string_view text) {
    put_varint(text.size());
    put_bytes(bytes_of(text));
  }
  template <class T>
  void put(const T& value) {
    static_assert(std::has_unique_object_representations_v<T>, "padding would be stored");
    put_bytes({reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }
  // Appends `count` zeros and returns them to be filled in.
  uint8_t* extend(size_t count) {
    bytes_.resize(bytes_.size() + count);
    return bytes_.data() + bytes_.size() - count;
  }
  void overwrite(size_t offset, uint16_t value) {
    std::memcpy(&bytes_[offset], &value, sizeof value);
  }
  void drop_last(size_t count) { bytes_.resize(bytes_.size() - count); }

  Bytes bytes() const { return bytes_; }
  size_t size() const { return bytes_.size(); }
  void clear() { bytes_.clear(); }

 private:
  std::vector<uint8_t> bytes_;
};

class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(Bytes bytes) : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  uint8_t get_byte() {
    check_stored(at_ < end_, "a value runs past its end");
    return *at_++;
  }
  Bytes get_bytes(size_t count) {
    check_stored(count <= remaining(), "a value runs past its end");
    at_ += count;
    return {at_ - count, count};
  }
  uint64_t get_varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = get_byte();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw_corrupted("a number is too long");
  }
  uint32_t get_varint32() {
    const uint64_t value = get_varint();
    check_stored(value <= UINT32_MAX, "a number is too large");
    return static_cast<uint32_t>(value);
  }
  std::string_view get_string() { return text_of(get_bytes(get_varint())); }
  template <class T>
  T get() {
    return load_unaligned<T>(get_bytes(sizeof(T)).data());
  }

  const uint8_t* position() const { return at_; }
  size_t remaining() const { return static_cast<size_t>(end_ - at_); }
  bool at_end() const { return at_ == end_; }

 private:
  const uint8_t* at_ = nullptr;
  const uint8_t* end_ = nullptr;
};

}  // namespace winnow
