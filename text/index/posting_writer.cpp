#include "text/index/posting_writer.hpp"

#include "columnar/interrupts.hpp"
#include "text/index/norm.hpp"
#include "text/index/packed_positions.hpp"

namespace winnow {
namespace {

// A term in at least one doc of this many is a bitmap.
constexpr size_t kBitmapSparsity = 16;

// A term in at most one doc of this many carries its norms. Any other has enough hits on each page
// of the field's norms to pay for reading it.
constexpr size_t kOwnNormsSparsity = 512;

// A list of one block holds this many bytes of positions itself.
constexpr size_t kMaxInlinePositionBytes = 16;

uint32_t bits_for(std::span<const uint32_t> values) {
  uint32_t all = 0;
  for (const uint32_t value : values) all |= value;
  return bits_needed(all);
}

void put_bit_string(ByteWriter& out, std::span<const uint32_t> values, uint32_t bits) {
  if (bits == 0) return;
  pack_bits(values.data(), values.size(), bits, out.extend(bit_string_bytes(values.size(), bits)));
}

SkipEntry skip_entry(DocId last_doc, Address address, Impacts impacts) {
  const auto code = address.value();
  return {last_doc, static_cast<uint32_t>(code), static_cast<uint16_t>(code >> 32), impacts};
}

float average_length(Bytes norms) {
  uint64_t tokens = 1;
  uint64_t docs = 1;
  for (const uint8_t norm : norms) {
    tokens += length_of_norm(norm);
    docs += norm != 0 ? 1 : 0;
  }
  return static_cast<float>(tokens) / static_cast<float>(docs);
}

}  // namespace

PostingWriter::PostingWriter(SegmentStreams& streams, PostingDetail detail, DocId doc_count,
                             Bytes norms)
    : streams_(&streams),
      detail_(detail),
      doc_count_(doc_count),
      norms_(norms),
      block_impacts_(average_length(norms)),
      group_impacts_(block_impacts_) {}

// Where a doc's occurrences end is too random for a branch.
void PostingWriter::add_occurrences(std::span<const Occurrence> occurrences) {
  size_t count = 1;
  for (size_t i = 1; i < occurrences.size(); ++i) {
    count += occurrences[i].doc != occurrences[i - 1].doc ? 1 : 0;
  }
  docs_.resize(count);
  frequencies_.resize(count);
  size_t posting = 0;
  uint32_t frequency = 0;
  DocId last = occurrences[0].doc;
  for (const Occurrence& occurrence : occurrences) {
    const uint32_t is_same = std::exchange(last, occurrence.doc) == occurrence.doc ? 1 : 0;
    posting += 1 - is_same;
    frequency = frequency * is_same + 1;
    docs_[posting] = occurrence.doc;
    frequencies_[posting] = frequency;
  }
  total_frequency_ += occurrences.size();
  if (detail_ == PostingDetail::Docs) frequencies_.clear();

  for (size_t first = 0; detail_ == PostingDetail::Positions && first < count;
       first += kBlockDocs) {
    if (first > 0) flush_positions();
    size_t size = 0;
    for (size_t i = first; i < std::min(first + kBlockDocs, count); ++i) size += frequencies_[i];
    positions_.resize(size);
    for (size_t i = 0; i < size; ++i) positions_[i] = occurrences[i].position;
    occurrences = occurrences.subspan(size);
  }
}

uint32_t PostingWriter::pack_last_positions() {
  const auto frequencies = std::span(frequencies_).subspan(position_runs_.size() * kBlockDocs);
  return pack_positions(positions_,
                        frequencies.first(std::min<size_t>(kBlockDocs, frequencies.size())),
                        packed_positions_);
}

void PostingWriter::flush_positions() {
  const uint32_t bits = pack_last_positions();
  position_runs_.push_back({bits, append_run(streams_->positions, packed_positions_.bytes())});
  positions_.clear();
}

void PostingWriter::encode_block(size_t block, uint8_t flags) {
  const size_t first = block * kBlockDocs;
  const auto docs =
      std::span(docs_).subspan(first, std::min<size_t>(kBlockDocs, docs_.size() - first));
  BlockHeader header{.position_bits = 1};

  std::array<uint32_t, kBlockDocs> gaps;
  if ((flags & kListHasBitmap) == 0) {
    DocId lowest = block == 0 ? 0 : docs_[first - 1] + 1;
    for (size_t i = 0; i < docs.size(); lowest = docs[i++] + 1) gaps[i] = docs[i] - lowest;
    header.gap_bits = bits_for({gaps.data(), docs.size()});
  }

  std::array<uint32_t, kBlockDocs> frequencies;
  if (detail_ != PostingDetail::Docs) {
    for (size_t i = 0; i < docs.size(); ++i) frequencies[i] = frequencies_[first + i] - 1;
    header.frequency_bits = bits_for({frequencies.data(), docs.size()});
  }

  if (detail_ == PostingDetail::Positions) {
    header.positions_inline = position_runs_.empty();
    header.position_bits =
        header.positions_inline ? pack_last_positions() : position_runs_[block].bits;
  }

  block_.clear();
  block_.put(header.encode());
  put_bit_string(block_, {gaps.data(), docs.size()}, header.gap_bits);
  put_bit_string(block_, {frequencies.data(), docs.size()}, header.frequency_bits);
  if ((flags & kListHasNorms) != 0) {
    uint8_t* norms = block_.extend(docs.size());
    for (const DocId doc : docs) *norms++ = norms_[doc];
  }
  if (header.positions_inline) {
    block_.put_bytes(packed_positions_.bytes());
  } else if (detail_ == PostingDetail::Positions) {
    position_runs_[block].run.write(block_);
  }
}

void PostingWriter::write_single_block(ByteWriter& locator) {
  // An entry never takes more than four bytes and a bit, so a few need no trial.
  if (positions_.size() > 3) {
    pack_last_positions();
    if (packed_positions_.size() > kMaxInlinePositionBytes) flush_positions();
  }
  encode_block(0, detail_ != PostingDetail::Docs ? kListHasNorms : 0);
  if (block_.size() <= TermEntry::kMaxLocatorBytes) {
    locator.put_bytes(block_.bytes());
  } else {
    locator.put(kBlockElsewhere);
    locator.put_varint(streams_->postings.append(block_.bytes()).value());
  }
}

void PostingWriter::write_blocks(ByteWriter& locator) {
  uint8_t flags = 0;
  if (docs_.size() * kBitmapSparsity >= bitmap_bytes(doc_count_) * 8) flags |= kListHasBitmap;
  if (detail_ != PostingDetail::Docs && docs_.size() * kOwnNormsSparsity <= doc_count_) {
    flags |= kListHasNorms;
  }
  if (detail_ == PostingDetail::Positions) flush_positions();

  ByteWriter groups;
  ByteWriter group;
  for (size_t first = 0; first < docs_.size(); first += kBlockDocs) {
    const size_t end = std::min(first + kBlockDocs, docs_.size());
    // The next block's norms are fetched meanwhile.
    for (size_t i = first; i < std::min(end, frequencies_.size()); ++i) {
      __builtin_prefetch(&norms_[docs_[std::min(i + kBlockDocs, docs_.size() - 1)]]);
      block_impacts_.add(frequencies_[i], norms_[docs_[i]]);
      group_impacts_.add(frequencies_[i], norms_[docs_[i]]);
    }
    encode_block(first / kBlockDocs, flags);
    group.put(skip_entry(docs_[end - 1], streams_->postings.append(block_.bytes()),
                         block_impacts_.finish()));

    if (end % kGroupDocs == 0 || end == docs_.size()) {
      check_interrupts();
      groups.put(skip_entry(docs_[end - 1], streams_->postings.append(group.bytes()),
                            group_impacts_.finish()));
      group.clear();
    }
  }

  locator.put_byte(flags);
  append_run(streams_->postings, groups.bytes()).write(locator);
  if ((flags & kListHasBitmap) != 0) write_bitmap().write(locator);
}

PagedArray PostingWriter::write_bitmap() {
  std::vector<uint8_t> bitmap(bitmap_bytes(doc_count_));
  for (const DocId doc : docs_) bitmap[doc / 8] |= 1U << doc % 8;
  return write_paged_array(*streams_->pages, streams_->postings, bitmap, kBitmapStride);
}

TermEntry PostingWriter::finish_list() {
  if (docs_.empty()) return {};

  locator_.clear();
  if (docs_.size() <= kBlockDocs) {
    write_single_block(locator_);
  } else {
    write_blocks(locator_);
  }
  TermEntry entry{static_cast<uint32_t>(docs_.size()), static_cast<uint8_t>(locator_.size())};
  std::copy_n(locator_.bytes().begin(), locator_.size(), entry.locator_bytes.begin());

  docs_.clear();
  frequencies_.clear();
  positions_.clear();
  position_runs_.clear();
  return entry;
}

}  // namespace winnow
