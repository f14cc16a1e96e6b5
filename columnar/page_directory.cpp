#include "columnar/page_directory.hpp"

#include <algorithm>
#include <utility>

#include "columnar/interpolation_search.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxChunkPages = 128;

// A chunk ends with the table page that takes it to the first size. It ends within a page only at
// the second, which still fits a unit.
constexpr size_t kUsualChunkDocs = 1024;
constexpr size_t kMaxChunkDocs = 3072;

void check(bool valid) { check_stored(valid, "the page directory is malformed"); }

unsigned width_of(const std::vector<uint32_t>& values) {
  return bits_needed(*std::max_element(values.begin(), values.end()));
}

uint32_t last_at_most(const std::vector<uint32_t>& keys, uint32_t key) {
  return interpolation_search(static_cast<uint32_t>(keys.size()), key,
                              [&](uint32_t i) { return keys[i]; });
}

}  // namespace

void PageDirectoryTop::write(ByteWriter& out) const {
  out.put_varint(first_docs.size());
  for (size_t i = 0; i < first_docs.size(); ++i) {
    out.put_varint(first_docs[i] - (i == 0 ? 0 : first_docs[i - 1]));
    out.put_varint(first_blocks[i] - (i == 0 ? 0 : first_blocks[i - 1]));
    out.put_varint(addresses[i].value() - (i == 0 ? 0 : addresses[i - 1].value()));
  }
  out.put_varint(last_block);
}

PageDirectoryTop PageDirectoryTop::read(ByteReader& in, DocId doc_count) {
  PageDirectoryTop top;
  top.doc_count = doc_count;
  const uint32_t chunks = in.get_varint32();
  check(chunks <= in.remaining() && (chunks == 0) == (doc_count == 0));
  top.first_docs.reserve(chunks);
  top.first_blocks.reserve(chunks);
  top.addresses.reserve(chunks);
  uint64_t doc = 0;
  uint64_t block = 0;
  uint64_t address = 0;
  for (uint32_t i = 0; i < chunks; ++i) {
    const uint32_t docs = in.get_varint32();
    doc += docs;
    block += in.get_varint32();
    address += in.get_varint();
    check((docs == 0) == (i == 0) && doc < doc_count && block <= UINT32_MAX);
    top.first_docs.push_back(static_cast<DocId>(doc));
    top.first_blocks.push_back(static_cast<uint32_t>(block));
    top.addresses.emplace_back(address);
  }
  top.first_block = chunks == 0 ? 0 : top.first_blocks.front();
  top.last_block = in.get_varint32();
  check(top.last_block >= block);
  return top;
}

size_t PageDirectoryTop::memory_used() const {
  return addresses.capacity() * (sizeof(DocId) + sizeof(uint32_t) + sizeof(Address));
}

void PageDirectoryWriter::add(Tid tid) {
  if (top_.doc_count > 0 && tid <= last_) {
    throw Error(Error::Kind::Internal, "a segment's rows are out of order or repeated");
  }
  const bool new_page = tid.block() != last_.block();
  if (offsets_.size() == kMaxChunkDocs ||
      (new_page && (blocks_.size() == kMaxChunkPages || offsets_.size() >= kUsualChunkDocs))) {
    write_chunk();
  }
  if (offsets_.empty()) {
    top_.first_docs.push_back(top_.doc_count);
    top_.first_blocks.push_back(tid.block());
  }
  const auto doc = static_cast<uint32_t>(offsets_.size());
  if (new_page || doc == 0) {
    blocks_.push_back(tid.block() - top_.first_blocks.back() -
                      static_cast<uint32_t>(blocks_.size()));
    docs_.push_back(doc);
  }
  offsets_.push_back(static_cast<uint16_t>(tid.offset() - (doc - docs_.back()) - 1));
  last_ = tid;
  ++top_.doc_count;
}

void PageDirectoryWriter::write_chunk() {
  ByteWriter unit;
  unit.put_byte(static_cast<uint8_t>(blocks_.size() - 1));
  const auto strings = {&blocks_, &docs_, &offsets_};
  for (const auto* values : strings) unit.put_byte(static_cast<uint8_t>(width_of(*values)));
  for (auto* values : strings) {
    const unsigned bits = width_of(*values);
    pack_bits(values->data(), values->size(), bits,
              unit.extend(bit_string_bytes(values->size(), bits)));
    values->clear();
  }
  top_.addresses.push_back(units_->append(unit.bytes()));
}

PageDirectoryTop PageDirectoryWriter::finish() {
  if (top_.doc_count > 0) {
    write_chunk();
    top_.first_block = top_.first_blocks.front();
    top_.last_block = last_.block();
  }
  return std::move(top_);
}

void PageDirectory::open_chunk(uint32_t index) {
  const DocId first_doc = top_->first_docs[index];
  if (chunk_.doc_count > 0 && chunk_.first_doc == first_doc) return;
  chunk_ = {};
  page_ = {};

  Chunk chunk;
  const bool is_last = index + 1 == top_->first_docs.size();
  chunk.first_doc = first_doc;
  chunk.doc_count = (is_last ? top_->doc_count : top_->first_docs[index + 1]) - first_doc;
  chunk.first_block = top_->first_blocks[index];
  ByteReader in(units_.at(top_->addresses[index]));
  chunk.page_count = in.get_byte() + 1U;
  for (BitString* string : {&chunk.blocks, &chunk.docs, &chunk.offsets}) {
    string->bits = in.get_byte();
    check(string->bits <= 32);
  }
  chunk.blocks.data = in.get_bytes(bit_string_bytes(chunk.page_count, chunk.blocks.bits)).data();
  chunk.docs.data = in.get_bytes(bit_string_bytes(chunk.page_count, chunk.docs.bits)).data();
  chunk.offsets.data = in.get_bytes(bit_string_bytes(chunk.doc_count, chunk.offsets.bits)).data();
  chunk_ = chunk;
}

void PageDirectory::seek(DocId doc) {
  if (doc - chunk_.first_doc >= chunk_.doc_count) {
    check_stored(doc < top_->doc_count, "a doc is past the end of its segment");
    open_chunk(last_at_most(top_->first_docs, doc));
  }
  const uint32_t within = doc - chunk_.first_doc;
  const bool starts_next_page = page_.doc_count > 0 && doc == page_.first_doc + page_.doc_count;
  const uint32_t position =
      starts_next_page ? page_.position + 1
                       : interpolation_search(chunk_.page_count, within,
                                              [this](uint32_t i) { return chunk_.docs[i]; });
  const uint32_t first = chunk_.docs[position];
  const uint32_t end =
      position + 1 < chunk_.page_count ? chunk_.docs[position + 1] : chunk_.doc_count;
  check(first <= within && within < end && end <= chunk_.doc_count);
  const uint32_t block = chunk_.first_block + chunk_.blocks[position] + position;
  check(block >= top_->first_block && block <= top_->last_block);
  page_ = {chunk_.first_doc + first, end - first, block, position};
}

DocId PageDirectory::first_doc_from(uint32_t block) {
  if (top_->doc_count == 0 || block <= top_->first_block) return 0;
  if (block > top_->last_block) return top_->doc_count;

  // The answer follows the last page before `block`.
  open_chunk(last_at_most(top_->first_blocks, block - 1));
  const uint32_t next =
      1 + interpolation_search(chunk_.page_count, block - 1 - chunk_.first_block,
                               [this](uint32_t i) { return chunk_.blocks[i] + i; });
  const uint32_t within = next < chunk_.page_count ? chunk_.docs[next] : chunk_.doc_count;
  check(within <= chunk_.doc_count);
  return chunk_.first_doc + within;
}

}  // namespace winnow
