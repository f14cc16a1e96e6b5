#include "text/index/posting_writer.hpp"

#include "columnar/interrupts.hpp"
#include "text/index/norm.hpp"
#include "text/index/rice_code.hpp"
#include "text/index/skip_list.hpp"
#include "text/index/tiny_list.hpp"

namespace winnow {
namespace {

// A term in at least one doc of this many is a bitmap.
constexpr size_t kBitmapSparsity = 16;

// Only phrases read a stop word's list, and only for the docs that their other words leave.
constexpr size_t kStopWordBitmapSparsity = 8;

// A term in at most one doc of this many carries its norms. Any other has enough hits on each page
// of the field's norms to pay for reading it.
constexpr size_t kOwnNormsSparsity = 512;

// No tiny list has room for more.
constexpr size_t kMaxTinyPositions = 64;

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
  total_frequency_ += occurrences.size();
  while (!occurrences.empty()) {
    if (!steps_.empty()) flush_positions();
    std::array<DocId, kBlockDocs + 1> docs;
    std::array<uint32_t, kBlockDocs + 1> ends;
    std::array<uint32_t, 4 * kBlockDocs> steps;
    size_t posting = 0;
    size_t taken = 0;
    Occurrence last = {occurrences[0].doc, 0};
    while (posting < kBlockDocs && taken < occurrences.size()) {
      const size_t first = taken;
      for (const size_t end = std::min(occurrences.size(), first + steps.size()); taken < end;
           ++taken) {
        const Occurrence next = occurrences[taken];
        const uint32_t is_new = next.doc != last.doc ? 1 : 0;
        if ((posting += is_new) == kBlockDocs) break;
        docs[posting] = next.doc;
        ends[posting] = static_cast<uint32_t>(taken + 1);
        steps[taken - first] = step_to(next.position, last.position & (is_new - 1));
        last = next;
      }
      if (detail_ == PostingDetail::Positions) {
        steps_.insert(steps_.end(), steps.begin(), steps.begin() + (taken - first));
      }
    }
    occurrences = occurrences.subspan(taken);

    const size_t count = std::min<size_t>(posting + 1, kBlockDocs);
    docs_.insert(docs_.end(), docs.begin(), docs.begin() + count);
    if (detail_ == PostingDetail::Docs) continue;
    for (size_t i = count - 1; i > 0; --i) ends[i] -= ends[i - 1];
    frequencies_.insert(frequencies_.end(), ends.begin(), ends.begin() + count);
  }
}

void PostingWriter::flush_positions() {
  if (steps_.size() > UINT32_MAX) {
    throw Error(Error::Kind::LimitExceeded, "a word occurs too often in some rows");
  }
  pack_positions(steps_, block_);
  position_runs_.push_back(append_run(streams_->positions, block_.bytes()));
  steps_.clear();
}

// Unary and Rice codes are smaller than bit strings and slower to read, and a search spends its
// time in the long lists.
bool PostingWriter::prefers_size() const {
  return is_stop_word_ || docs_.size() <= kBlockDocs ||
         docs_.size() * kOwnNormsSparsity <= doc_count_;
}

void PostingWriter::put_gaps(std::span<const DocId> docs, DocId begin, BlockHeader& header) {
  std::array<uint32_t, kBlockDocs> gaps;
  uint32_t all = 0;
  DocId lowest = begin;
  for (size_t i = 0; i < docs.size(); lowest = docs[i++] + 1) all |= gaps[i] = docs[i] - lowest;
  header.gap_bits = bits_needed(all);

  const size_t sum = lowest - begin - docs.size();
  const uint32_t low_bits = rice_low_bits(sum, docs.size());
  if (prefers_size() && low_bits + 1 < header.gap_bits) {
    put_unary(gap_highs_, docs.size(), docs.size() + (sum >> low_bits),
              [&](size_t i) { return gaps[i] >> low_bits; });
    header.gaps_are_rice = gap_highs_.size() * 8 < (header.gap_bits - low_bits) * docs.size();
    if (!header.gaps_are_rice) gap_highs_.clear();
  }
  if (header.gaps_are_rice) header.gap_bits = low_bits;
  const uint32_t mask = (1U << header.gap_bits) - 1;
  put_bit_string(block_, docs.size(), header.gap_bits, [&](size_t i) { return gaps[i] & mask; });
}

void PostingWriter::put_frequencies(std::span<const uint32_t> frequencies, BlockHeader& header) {
  uint32_t all = 0;
  size_t sum = 0;
  for (const uint32_t frequency : frequencies) {
    all |= frequency - 1;
    sum += frequency;
  }
  const auto extra = [=](size_t i) { return frequencies[i] - 1; };
  const size_t unary_bytes = bit_string_bytes(sum, 1);
  if (prefers_size() && unary_bytes <= BlockHeader::kMaxUnaryBytes &&
      unary_bytes < bit_string_bytes(frequencies.size(), bits_needed(all))) {
    header.unary_bytes = unary_bytes;
    put_unary(block_, frequencies.size(), sum, extra);
  } else {
    header.frequency_bits = bits_needed(all);
    put_bit_string(block_, frequencies.size(), header.frequency_bits, extra);
  }
}

Address PostingWriter::write_block(size_t block, uint8_t flags) {
  const size_t first = block * kBlockDocs;
  const size_t count = std::min<size_t>(kBlockDocs, docs_.size() - first);
  const auto docs = std::span(docs_).subspan(first, count);
  BlockHeader header;
  block_.clear();
  block_.extend(sizeof(uint16_t));
  gap_highs_.clear();

  if ((flags & kListHasBitmap) == 0) put_gaps(docs, block == 0 ? 0 : docs_[first - 1] + 1, header);
  if (detail_ != PostingDetail::Docs) {
    put_frequencies(std::span(frequencies_).subspan(first, count), header);
  }
  if ((flags & kListHasNorms) != 0) {
    uint32_t all = 0;
    for (const DocId doc : docs) all |= norms_[doc];
    header.norm_bits = std::max(bits_needed(all), BlockHeader::kMinNormBits);
    put_bit_string(block_, count, header.norm_bits, [&](size_t i) { return norms_[docs[i]]; });
  }
  block_.put_bytes(gap_highs_.bytes());
  header.positions_are_blob =
      detail_ == PostingDetail::Positions && position_runs_[block].size > kPageBytes;
  block_.overwrite(0, header.encode());
  return streams_->postings.append(block_.bytes());
}

Bytes PostingWriter::write_single_block() {
  if (docs_.size() <= kMaxTinyDocs && steps_.size() <= kMaxTinyPositions) {
    write_tiny_list(docs_, frequencies_, steps_, norms_, doc_count_, tiny_list_);
    if (tiny_list_.bytes().size() <= TermEntry::kMaxLocatorBytes) return tiny_list_.bytes();
  }
  if (detail_ == PostingDetail::Positions) flush_positions();
  locator_.put_varint(2 * write_block(0, frequencies_.empty() ? 0 : kListHasNorms).value());
  if (detail_ == PostingDetail::Positions) locator_.put_varint(position_runs_[0].address.value());
  return locator_.bytes();
}

Bytes PostingWriter::write_blocks() {
  uint8_t flags = 0;
  const size_t sparsity = is_stop_word_ ? kStopWordBitmapSparsity : kBitmapSparsity;
  if (docs_.size() * sparsity >= bitmap_bytes(doc_count_) * 8) flags |= kListHasBitmap;
  if (detail_ != PostingDetail::Docs && docs_.size() * kOwnNormsSparsity <= doc_count_) {
    flags |= kListHasNorms;
  }
  if (detail_ == PostingDetail::Positions) flush_positions();

  ByteWriter groups;
  for (size_t first = 0; first < docs_.size(); first += kGroupDocs) {
    check_interrupts();
    groups.put(write_group(first, flags));
  }
  locator_.put_byte(flags);
  append_run(streams_->postings, groups.bytes()).write(locator_);
  if ((flags & kListHasBitmap) != 0) write_bitmap().write(locator_);
  return locator_.bytes();
}

SkipEntry PostingWriter::write_group(size_t first_posting, uint8_t flags) {
  std::array<SkipEntry, kGroupBlocks> blocks;
  std::array<Address, kGroupBlocks> positions;
  size_t count = 0;
  for (size_t first = first_posting; count < kGroupBlocks && first < docs_.size();
       first += kBlockDocs, ++count) {
    const size_t end = std::min(first + kBlockDocs, docs_.size());
    // The next block's norms are fetched meanwhile.
    for (size_t i = first; i < std::min(end, frequencies_.size()); ++i) {
      __builtin_prefetch(&norms_[docs_[std::min(i + kBlockDocs, docs_.size() - 1)]]);
      block_impacts_.add(frequencies_[i], norms_[docs_[i]]);
    }
    blocks[count] = skip_entry(docs_[end - 1], write_block(first / kBlockDocs, flags),
                               block_impacts_.finish(&group_impacts_));
    if (!position_runs_.empty()) positions[count] = position_runs_[first / kBlockDocs].address;
  }
  block_.clear();
  write_skip_group({blocks.data(), count}, {positions.data(), position_runs_.empty() ? 0 : count},
                   first_posting == 0 ? 0 : docs_[first_posting - 1] + 1, detail_, block_);
  return skip_entry(blocks[count - 1].last_doc, streams_->postings.append(block_.bytes()),
                    group_impacts_.finish());
}

PagedArray PostingWriter::write_bitmap() {
  std::vector<uint8_t> bitmap(bitmap_bytes(doc_count_));
  for (const DocId doc : docs_) bitmap[doc / 8] |= 1U << doc % 8;
  return write_paged_array(*streams_->pages, streams_->postings, bitmap, kBitmapStride);
}

TermEntry PostingWriter::finish_list(bool is_stop_word) {
  if (docs_.empty()) return {};

  is_stop_word_ = is_stop_word;
  locator_.clear();
  const Bytes locator = docs_.size() <= kBlockDocs ? write_single_block() : write_blocks();
  TermEntry entry{static_cast<uint32_t>(docs_.size()), static_cast<uint8_t>(locator.size())};
  std::copy(locator.begin(), locator.end(), entry.locator_bytes.begin());

  docs_.clear();
  frequencies_.clear();
  steps_.clear();
  position_runs_.clear();
  return entry;
}

}  // namespace winnow
