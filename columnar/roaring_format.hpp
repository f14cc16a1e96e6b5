// Reads and writes sets of integers in Roaring's portable format.
//
// CRoaring would do it, but other extensions compile in their own versions of that library, and
// PostgreSQL loads them all into one namespace: a shared CRoaring then calls their functions.
#pragma once

#include <functional>
#include <vector>

#include "columnar/byte_stream.hpp"

namespace winnow {

// Calls visit(values) for one container after another. The values ascend, and there are some.
// Throws IndexCorrupted unless `bytes` is exactly one well-formed bitmap.
void read_roaring(Bytes bytes, const std::function<void(std::span<const uint32_t>)>& visit);

class RoaringWriter {
 public:
  // In strictly ascending order.
  void add(uint32_t value);

  std::vector<uint8_t> finish();

 private:
  struct Container {
    uint16_t key;
    uint16_t cardinality_less_one;
    uint32_t offset;  // in `contents_`
    bool has_runs;
  };

  void write_container();

  std::vector<uint32_t> values_;  // of the open container
  std::vector<Container> containers_;
  ByteWriter contents_;
};

}  // namespace winnow
