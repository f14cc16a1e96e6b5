#include "text/index/paged_array.hpp"

#include <algorithm>

namespace winnow {

void PagedArray::write(ByteWriter& out) const {
  out.put_varint(static_cast<uint32_t>(first_page));
  out.put_varint(rest.value());
}

PagedArray PagedArray::read(ByteReader& in) {
  const auto first_page = static_cast<PageNo>(in.get_varint32());
  return {first_page, Address(in.get_varint())};
}

PagedArray write_paged_array(PageSink& pages, UnitWriter& rest, Bytes bytes, size_t stride) {
  PagedArray array;
  size_t offset = 0;
  for (; offset + stride <= bytes.size(); offset += stride) {
    const PageNo page = pages.allocate();
    if (offset == 0) array.first_page = page;
    pages.write(page, bytes.subspan(offset, stride));
  }
  if (offset < bytes.size()) array.rest = rest.append(bytes.subspan(offset));
  return array;
}

void PagedArrayReader::hold(size_t offset) {
  check_stored(offset < size_, "a doc id is out of range");
  const auto index = static_cast<uint32_t>(offset / stride_);
  const size_t length = std::min(stride_, size_ - index * stride_);
  const auto page = static_cast<PageNo>(static_cast<uint32_t>(array_.first_page) + index);
  const Address address = length == stride_ ? Address(page, 0) : array_.rest;
  held_ = ByteReader(reader_.at(address)).get_bytes(length);
  begin_ = index * stride_;
}

}  // namespace winnow
