// An array of bytes that is too long for a page, with any part one page read away.
//
// It is cut into strides. Each full stride has a page to itself, and these pages are consecutive.
// What is left shares a page with other data, so a short array wastes nothing.
#pragma once

#include "columnar/byte_stream.hpp"
#include "columnar/unit_stream.hpp"

namespace winnow {

struct PagedArray {
  void write(ByteWriter& out) const;
  static PagedArray read(ByteReader& in);

  PageNo first_page{};
  Address rest{};
};

PagedArray write_paged_array(PageSink& pages, UnitWriter& rest, Bytes bytes, size_t stride);

class PagedArrayReader {
 public:
  PagedArrayReader(PageSource& pages, PagedArray array, size_t size, size_t stride)
      : reader_(pages), array_(array), size_(size), stride_(stride) {}

  // The byte at `offset`, which is below the size, followed by the rest of its stride.
  const uint8_t* at(size_t offset) {
    if (offset - begin_ >= held_.size()) [[unlikely]] {
      hold(offset);
    }
    return held_.data() + (offset - begin_);
  }

  // Where the stride that at() last returned a part of ends.
  size_t stride_end() const { return begin_ + held_.size(); }

 private:
  void hold(size_t offset);

  UnitReader reader_;
  PagedArray array_;
  size_t size_;
  size_t stride_;
  size_t begin_ = 0;
  Bytes held_;
};

}  // namespace winnow
