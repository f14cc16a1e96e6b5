// Lays runs of bytes out on pages. A unit never crosses a page, so it is decoded in place. A blob
// has any size, and is copied out.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "columnar/error.hpp"
#include "columnar/page.hpp"

namespace winnow {

// Where a unit starts. Those of one writer ascend, so their differences make short varints.
class Address {
 public:
  constexpr Address() = default;
  constexpr explicit Address(uint64_t value) : value_(value) {}
  constexpr Address(PageNo page, size_t offset)
      : value_((static_cast<uint64_t>(page) << kOffsetBits) | offset) {}

  constexpr uint64_t value() const { return value_; }
  constexpr PageNo page() const { return static_cast<PageNo>(value_ >> kOffsetBits); }
  constexpr size_t offset() const { return value_ % (1U << kOffsetBits); }

  // Further along the same page.
  constexpr Address operator+(size_t bytes) const { return Address(value_ + bytes); }

  friend constexpr auto operator<=>(Address, Address) = default;

 private:
  static constexpr unsigned kOffsetBits = 13;
  static_assert(kPageBytes < (1U << kOffsetBits));

  uint64_t value_ = 0;
};

// Several writers may share a sink. Each takes a page only when it has a unit for it.
class UnitWriter {
 public:
  explicit UnitWriter(PageSink& sink) : sink_(&sink) {}
  UnitWriter(const UnitWriter&) = delete;
  UnitWriter& operator=(const UnitWriter&) = delete;

  // At most kPageBytes. Units that fit the open page follow each other with no gap.
  Address append(Bytes unit);

  // The largest unit that the open page still takes; with none open, a whole page.
  size_t room() const { return kPageBytes - filled_.size(); }

  // Writes the open page, if there is one. The next unit starts a new page.
  void flush();

 private:
  PageSink* sink_;
  bool open_ = false;
  PageNo page_{};
  std::vector<uint8_t> filled_;
};

// Holds the page that it read last. A copy starts with none.
class UnitReader {
 public:
  explicit UnitReader(PageSource& source) : source_(&source) {}
  UnitReader(const UnitReader& other) : source_(other.source_) {}
  UnitReader(UnitReader&&) noexcept = default;
  UnitReader& operator=(UnitReader&&) noexcept = default;

  // From `address` to the end of its page. The bytes stay valid until another page is asked for.
  Bytes at(Address address) {
    if (address.page() != number_ || !page_) [[unlikely]] {
      turn_to(address.page());
    }
    check_stored(address.offset() <= kPageBytes, "an address is past the end of its page");
    return {page_.data() + address.offset(), kPageBytes - address.offset()};
  }

  PageSource& source() const { return *source_; }

 private:
  void turn_to(PageNo number);

  PageSource* source_;
  Page page_;
  PageNo number_{};
};

// A blob is a chain of units, written from its end to its start. Each is
//
//     varint size, varint bytes in the later units, [varint address of the next], the bytes
Address write_blob(UnitWriter& writer, Bytes blob);
std::vector<uint8_t> read_blob(UnitReader& reader, Address address);

}  // namespace winnow
