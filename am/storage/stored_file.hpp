// An immutable file of logical pages, laid over extents of the relation.
#pragma once

#include <functional>
#include <vector>

#include "am/storage/metapage.hpp"
#include "columnar/byte_stream.hpp"

namespace winnow {

// Recoverable. On a standby, a block of the file has another owner: replay has given it away,
// unless the index is damaged.
struct BlockReused : PostgresError {
  Relation index;
  BlockNumber block;
  Owner file;
  uint32_t file_pages;
};

// Made by default, it is no file.
class StoredFile {
 public:
  StoredFile() = default;
  StoredFile(Owner owner, uint32_t checksum, std::span<const Extent> extents);
  explicit StoredFile(const FileAddress& address);
  FileAddress address() const;

  void write(ByteWriter& out) const;
  static StoredFile read(ByteReader& in);

  explicit operator bool() const { return owner_ != Owner::None; }
  Owner owner() const { return owner_; }
  uint32_t checksum() const { return checksum_; }
  uint32_t page_count() const { return ends_.empty() ? 0 : ends_.back(); }
  std::span<const Extent> extents() const { return extents_; }

  // Throws IndexCorrupted for a page that the file does not have.
  BlockNumber block_of(PageNo number) const;

  // Calls visit(LockedBlock) on a page, having checked its owner. May throw BlockReused.
  template <class Visit>
  void visit_page(Relation index, PageNo number, LockedBlock::Mode mode, Visit visit) const {
    const BlockNumber block = block_of(number);
    if (const LockedBlock page(index, block, mode); page.image().owner() == owner_) {
      visit(page);
      return;
    }
    raise_other_owner(index, block);
  }

  // Copies a page's kPageBytes, and returns how many of them were written. The rest are zeros.
  size_t copy_page(Relation index, PageNo number, uint8_t* into) const;

 private:
  friend class FileWriter;

  [[noreturn]] void raise_other_owner(Relation index, BlockNumber block) const;
  void append(Extent extent);
  Extent cut_to(uint32_t page_count);

  Owner owner_ = Owner::None;
  uint32_t checksum_ = 0;  // the sum of page_checksum() over its pages
  std::vector<Extent> extents_;
  std::vector<uint32_t> ends_;  // the number of the page after each extent
};

void write_extents(ByteWriter& out, std::span<const Extent> extents);
std::vector<Extent> read_extents(ByteReader& in);

// The blocks of a file that is never finished and published stay allocated until the next search
// for leaks, which the writer keeps away by holding a maintenance lock. DiskFull frees them at
// once.
class FileWriter final : public PageSink {
 public:
  // A guess at the size keeps a large file out of small holes. `after_page` may sleep or throw.
  explicit FileWriter(Relation index, uint32_t expected_pages = 0,
                      std::function<void()> after_page = {});

  PageNo allocate() override;
  void write(PageNo number, Bytes bytes) override;

  // Adds empty pages until the file has at least so many spare bytes.
  StoredFile finish(size_t spare_bytes = 0);

 private:
  Relation index_;
  uint32_t expected_pages_;
  std::function<void()> after_page_;
  StoredFile file_;
  uint32_t allocated_ = 0;
  size_t spare_bytes_ = 0;
};

// A file that is one string of bytes, and is read whole.
StoredFile write_whole_file(Relation index, Bytes contents, size_t spare_bytes = 0);
std::vector<uint8_t> read_whole_file(Relation index, const StoredFile& file);

// Reads every page, and raises unless they add up to the file's checksum. `after_page` may sleep or
// throw.
void verify_checksum(Relation index, const StoredFile& file,
                     const std::function<void()>& after_page = {});

}  // namespace winnow
