// Maps a segment's docs to their rows' TIDs, and the table's pages to docs.
//
// The docs are cut into chunks of at most 128 table pages. The top has each chunk's first doc and
// first page, and the chunk is a unit:
//
//     byte pages - 1, byte block bits, byte doc bits, byte offset bits
//     bit string, a value a page: its block - the chunk's first block - its position
//     bit string, a value a page: its first doc - the chunk's first doc
//     bit string, a value a doc:  its offset - its position in the page - 1, modulo 2^16
//
// Consecutive pages make the first string empty, and pages without holes the last.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "columnar/bit_packing.hpp"
#include "columnar/byte_stream.hpp"
#include "columnar/doc_set.hpp"
#include "columnar/unit_stream.hpp"

namespace winnow {

// A row's place in its table.
class Tid {
 public:
  constexpr Tid() = default;
  constexpr explicit Tid(uint64_t value) : value_(value) {}
  constexpr Tid(uint32_t block, uint16_t offset) : value_((uint64_t{block} << 16) | offset) {}

  constexpr uint64_t value() const { return value_; }
  constexpr uint32_t block() const { return static_cast<uint32_t>(value_ >> 16); }
  constexpr uint16_t offset() const { return static_cast<uint16_t>(value_); }

  friend constexpr auto operator<=>(Tid, Tid) = default;

 private:
  uint64_t value_ = 0;
};

struct PageDirectoryTop {
  void write(ByteWriter& out) const;
  static PageDirectoryTop read(ByteReader& in, DocId doc_count);
  size_t memory_used() const;

  DocId doc_count = 0;
  uint32_t first_block = 0;
  uint32_t last_block = 0;

  // An entry a chunk.
  std::vector<DocId> first_docs;
  std::vector<uint32_t> first_blocks;
  std::vector<Address> addresses;
};

class PageDirectoryWriter {
 public:
  explicit PageDirectoryWriter(UnitWriter& units) : units_(&units) {}

  // In strictly ascending order.
  void add(Tid tid);

  // The caller flushes the UnitWriter.
  PageDirectoryTop finish();

 private:
  void write_chunk();

  UnitWriter* units_;
  PageDirectoryTop top_;
  Tid last_;

  // The open chunk's three strings.
  std::vector<uint32_t> blocks_;
  std::vector<uint32_t> docs_;
  std::vector<uint32_t> offsets_;
};

// A reader, cheap to make, that holds one page. The top must outlive it.
class PageDirectory {
 public:
  PageDirectory(const PageDirectoryTop& top, PageSource& pages) : top_(&top), units_(pages) {}
  // A copy would point into a page that it does not hold.
  PageDirectory(PageDirectory&&) noexcept = default;

  uint32_t first_block() const { return top_->first_block; }
  uint32_t last_block() const { return top_->last_block; }

  // A doc on the same table page as the last one, or on the next, costs no search.
  Tid tid(DocId doc) {
    if (doc - page_.first_doc >= page_.doc_count) seek(doc);
    const uint32_t holes = chunk_.offsets[doc - chunk_.first_doc];
    return {page_.block, static_cast<uint16_t>(doc - page_.first_doc + 1 + holes)};
  }

  // The first doc on `block` or a later one; the segment's doc count if there is none.
  DocId first_doc_from(uint32_t block);

  // Calls visit(doc, tid) for every doc in order.
  template <class Visit>
  void for_each(Visit&& visit) {
    for (DocId doc = 0; doc < top_->doc_count; ++doc) {
      if (doc % kWindowDocs == 0) check_interrupts();
      visit(doc, tid(doc));
    }
  }

 private:
  struct BitString {
    uint32_t operator[](uint32_t index) const { return bit_string_value(data, bits, index); }

    const uint8_t* data = nullptr;
    unsigned bits = 0;
  };
  struct Chunk {
    DocId first_doc = 0;
    uint32_t doc_count = 0;
    uint32_t first_block = 0;
    uint32_t page_count = 0;
    BitString blocks;
    BitString docs;
    BitString offsets;
  };
  struct TablePage {
    DocId first_doc = 0;
    uint32_t doc_count = 0;
    uint32_t block = 0;
    uint32_t position = 0;  // in the chunk
  };

  void seek(DocId doc);
  void open_chunk(uint32_t index);

  const PageDirectoryTop* top_;
  UnitReader units_;
  Chunk chunk_;
  TablePage page_;
};

}  // namespace winnow
