// Runs of bytes that nearly always fit a page, and are then read in place.
#pragma once

#include <vector>

#include "columnar/byte_stream.hpp"
#include "columnar/unit_stream.hpp"

namespace winnow {

struct Run {
  void write(ByteWriter& out) const;
  static Run read(ByteReader& in);

  Address address{};
  uint64_t size = 0;
};

Run append_run(UnitWriter& out, Bytes bytes);

class RunReader {
 public:
  explicit RunReader(PageSource& pages) : units_(pages) {}

  // Valid until the next call, and followed by kPageSlack readable bytes.
  Bytes read(Run run);
  // The same for a run whose size is not known. A unit comes with the rest of its page.
  Bytes read(Address address, bool is_blob);

 private:
  UnitReader units_;
  std::vector<uint8_t> copy_;
};

}  // namespace winnow
