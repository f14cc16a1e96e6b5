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

  copy_ = read_blob(units_, run.address);
  check_stored(copy_.size() == run.size, "a run has the wrong size");
  copy_.resize(run.size + kPageSlack);
  return {copy_.data(), run.size};
}

}  // namespace winnow
