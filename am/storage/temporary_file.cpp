#include "am/storage/temporary_file.hpp"

#include <algorithm>

#include "columnar/error.hpp"

extern "C" {
#include "storage/buffile.h"
}

namespace winnow {
namespace {
constexpr size_t kKeptPages = 8;
constexpr uint32_t kUnwritten = UINT32_MAX;
}  // namespace

TemporaryFile::TemporaryFile() : file_(pg_call([] { return BufFileCreateTemp(false); })) {}

// Closing cannot fail: write() leaves nothing to flush.
TemporaryFile::~TemporaryFile() {
  if (may_release_resources()) BufFileClose(file_);
}

PageNo TemporaryFile::allocate() {
  positions_.push_back(kUnwritten);
  return static_cast<PageNo>(positions_.size() - 1);
}

void TemporaryFile::write(PageNo number, Bytes bytes) {
  std::array<uint8_t, BLCKSZ> block{};
  std::copy(bytes.begin(), bytes.end(), block.begin());
  seek(written_);
  pg_call([&] {
    BufFileWrite(file_, block.data(), block.size());
    return BufFileRead(file_, block.data(), 0);  // BufFile has no other way to flush
  });
  positions_.at(static_cast<size_t>(number)) = written_++;
}

Page TemporaryFile::read(PageNo number) {
  const uint32_t position = positions_.at(static_cast<size_t>(number));
  size_t at = 0;
  while (at < cache_.size() && cache_[at]->position != position) ++at;
  if (at == cache_.size()) at = load(position);
  CachedPage& page = *cache_[at];
  ++page.holders;
  page.last_use = ++clock_;
  return {page.bytes.data(), this, at};
}

size_t TemporaryFile::load(uint32_t position) {
  size_t at = cache_.size();
  for (size_t i = 0; cache_.size() >= kKeptPages && i < cache_.size(); ++i) {
    if (cache_[i]->holders != 0) continue;
    if (at == cache_.size() || cache_[i]->last_use < cache_[at]->last_use) at = i;
  }
  if (at == cache_.size()) cache_.push_back(std::make_unique<CachedPage>());
  CachedPage& page = *cache_[at];
  seek(position);
  if (pg_call([&] { return BufFileRead(file_, page.bytes.data(), BLCKSZ); }) != BLCKSZ) {
    WINNOW_RAISE(errcode(ERRCODE_IO_ERROR),
                 errmsg("could not read block %u of temporary file", position));
  }
  page.position = position;
  return at;
}

void TemporaryFile::seek(uint32_t position) {
  if (pg_call([&] { return BufFileSeekBlock(file_, position); }) != 0) {
    WINNOW_RAISE(errcode(ERRCODE_IO_ERROR),
                 errmsg("could not seek to block %u of temporary file", position));
  }
}

}  // namespace winnow
