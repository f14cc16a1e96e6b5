#include "am/table/frame_codec.hpp"

#include <zdict.h>
#include <zstd.h>

#include <new>
#include <utility>

namespace winnow {
namespace {

// Level 6 saves another 4%, and takes three times as long.
constexpr int kLevel = 4;

template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

}  // namespace

std::vector<uint8_t> FrameDictionary::train(Bytes samples, std::span<const size_t> sizes) {
  std::vector<uint8_t> content(kMaxBytes);
  const size_t size = ZDICT_trainFromBuffer(content.data(), content.size(), samples.data(),
                                            sizes.data(), static_cast<unsigned>(sizes.size()));
  content.resize(ZDICT_isError(size) != 0 ? 0 : size);
  return content;
}

FrameDictionary::~FrameDictionary() {
  ZSTD_freeCDict(writing_);
  ZSTD_freeDDict(reading_);
}

const ZSTD_CDict* FrameDictionary::for_writing() {
  if (writing_ == nullptr) {
    writing_ = allocated(ZSTD_createCDict(content_.data(), content_.size(), kLevel));
  }
  return writing_;
}

const ZSTD_DDict* FrameDictionary::for_reading() {
  if (reading_ == nullptr) reading_ = allocated(ZSTD_createDDict(content_.data(), content_.size()));
  return reading_;
}

size_t FrameDictionary::memory() const {
  return content_.size() + ZSTD_sizeof_CDict(writing_) + ZSTD_sizeof_DDict(reading_);
}

void FrameDictionary::trim() { ZSTD_freeCDict(std::exchange(writing_, nullptr)); }

void compress_frame(Bytes frame, FrameDictionary* dictionary, ByteWriter& out) {
  static ZSTD_CCtx* const context = allocated(ZSTD_createCCtx());
  ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, kLevel);
  // The group's header has the size and names the dictionary.
  ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
  ZSTD_CCtx_setParameter(context, ZSTD_c_dictIDFlag, 0);
  if (dictionary != nullptr) ZSTD_CCtx_refCDict(context, dictionary->for_writing());

  std::vector<uint8_t> stored(ZSTD_compressBound(frame.size()));
  const size_t size =
      ZSTD_compress2(context, stored.data(), stored.size(), frame.data(), frame.size());
  if (ZSTD_isError(size) != 0) {
    throw Error(Error::Kind::Internal, std::string("zstd failed: ") + ZSTD_getErrorName(size));
  }
  out.put_bytes({stored.data(), size});
}

void decompress_frame(Bytes stored, FrameDictionary* dictionary, std::span<uint8_t> out) {
  static ZSTD_DCtx* const context = allocated(ZSTD_createDCtx());
  const size_t size =
      ZSTD_decompress_usingDDict(context, out.data(), out.size(), stored.data(), stored.size(),
                                 dictionary != nullptr ? dictionary->for_reading() : nullptr);
  check_stored(size == out.size(), "a frame does not decompress");
}

}  // namespace winnow
