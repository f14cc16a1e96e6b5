// A file of logical pages in PostgreSQL's temporary space.
#pragma once

#include "am/pg/boundary.hpp"
#include "columnar/page.hpp"

struct BufFile;

namespace winnow {

class TemporaryFile final : public PageSource, public PageSink {
 public:
  TemporaryFile();
  ~TemporaryFile() override;

  Page read(PageNo number) override;
  PageNo allocate() override;
  void write(PageNo number, Bytes bytes) override;

  uint32_t page_count() const { return written_; }

 private:
  struct CachedPage {
    alignas(8) std::array<uint8_t, BLCKSZ> bytes;
    uint32_t position;
    uint32_t holders;
    uint64_t last_use;
  };

  void release(uintptr_t token) noexcept override { --cache_[token]->holders; }
  size_t load(uint32_t position);
  void seek(uint32_t position);

  BufFile* file_;
  std::vector<uint32_t> positions_;  // by page number: pages lie in the order of their writing
  uint32_t written_ = 0;
  std::vector<std::unique_ptr<CachedPage>> cache_;
  uint64_t clock_ = 0;
};

}  // namespace winnow
