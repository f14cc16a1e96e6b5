// Compresses the frames of a column with zstd, and trains the dictionaries that small frames need.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columnar/byte_stream.hpp"

struct ZSTD_CDict_s;
struct ZSTD_DDict_s;

namespace winnow {

class FrameDictionary {
 public:
  static constexpr size_t kMaxBytes = size_t{256} << 10;

  // `samples` is frames of the given sizes, end to end. Empty if zstd learns nothing from them.
  static std::vector<uint8_t> train(Bytes samples, std::span<const size_t> sizes);

  explicit FrameDictionary(std::vector<uint8_t> content) : content_(std::move(content)) {}
  FrameDictionary(const FrameDictionary&) = delete;
  FrameDictionary& operator=(const FrameDictionary&) = delete;
  ~FrameDictionary();

  // Each form is built when it is first asked for: most backends never write.
  const ZSTD_CDict_s* for_writing();
  const ZSTD_DDict_s* for_reading();
  size_t memory() const;
  void trim();  // frees the form for writing

 private:
  std::vector<uint8_t> content_;
  ZSTD_CDict_s* writing_ = nullptr;
  ZSTD_DDict_s* reading_ = nullptr;
};

// The dictionary may be null. A frame must decompress to exactly the size of `out`.
void compress_frame(Bytes frame, FrameDictionary* dictionary, ByteWriter& out);
void decompress_frame(Bytes stored, FrameDictionary* dictionary, std::span<uint8_t> out);

}  // namespace winnow
