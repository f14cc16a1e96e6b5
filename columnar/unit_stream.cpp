#include "columnar/unit_stream.hpp"

#include <algorithm>

#include "columnar/byte_stream.hpp"
#include "columnar/interrupts.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxLinkHeaderBytes = 24;

// A blob does not use the end of a page for less than this.
constexpr size_t kMinLinkBytes = 64;

}  // namespace

Address UnitWriter::append(Bytes unit) {
  if (unit.size() > kPageBytes) throw Error(Error::Kind::Internal, "a unit is larger than a page");
  if (unit.size() > room()) flush();
  if (!open_) {
    page_ = sink_->allocate();
    open_ = true;
  }
  const Address address(page_, filled_.size());
  filled_.insert(filled_.end(), unit.begin(), unit.end());
  return address;
}

void UnitWriter::flush() {
  if (!open_) return;
  sink_->write(page_, filled_);
  filled_.clear();
  open_ = false;
}

void UnitReader::turn_to(PageNo number) {
  page_ = source_->read(number);
  number_ = number;
}

Address write_blob(UnitWriter& writer, Bytes blob) {
  ByteWriter link;
  Address next;
  size_t left = blob.size();
  do {
    if (writer.room() < kMaxLinkHeaderBytes + std::min(left, kMinLinkBytes)) writer.flush();
    const size_t size = std::min(left, writer.room() - kMaxLinkHeaderBytes);
    link.clear();
    link.put_varint(size);
    link.put_varint(blob.size() - left);
    if (left < blob.size()) link.put_varint(next.value());
    left -= size;
    link.put_bytes(blob.subspan(left, size));
    next = writer.append(link.bytes());
  } while (left > 0);
  return next;
}

std::vector<uint8_t> read_blob(UnitReader& reader, Address address) {
  std::vector<uint8_t> blob;
  for (;;) {
    ByteReader link(reader.at(address));
    const uint64_t size = link.get_varint();
    const uint64_t later = link.get_varint();
    const Address next(later > 0 ? link.get_varint() : 0);
    const Bytes bytes = link.get_bytes(size);
    blob.insert(blob.end(), bytes.begin(), bytes.end());
    if (later == 0) return blob;
    check_stored(next.page() < address.page(), "a chain of pages has a loop");
    address = next;
    check_interrupts();
  }
}

}  // namespace winnow
