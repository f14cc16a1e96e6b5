#include "text/index/run.hpp"

namespace winnow {

void Run::write(ByteWriter& out) const {
  out.put_varint(address.value());
  out.put_varint(size);
}

Run Run::read(ByteReader& in) {
  const auto address = Address(in.get_varint());
  return {address, in.get_varint()};
}

Run append_run(UnitWriter& out, Bytes bytes) {
  return {bytes.size() <= kPageBytes ? out.append(bytes) : write_blob(out, bytes), bytes.size()};
}

Bytes RunReader::read(Run run) {
  if (run.size <= kPageBytes) return ByteReader(units_.at(run.address)).get_bytes(run.size);
  const Bytes blob = read(run.address, true);
  check_stored(blob.size() == run.size, "a run has the wrong size");
  return blob;
}

Bytes RunReader::read(Address address, bool is_blob) {
  if (!is_blob) return units_.at(address);
  copy_ = read_blob(units_, address);
  copy_.resize(copy_.size() + kPageSlack);
  return {copy_.data(), copy_.size() - kPageSlack};
}

}  // namespace winnow
