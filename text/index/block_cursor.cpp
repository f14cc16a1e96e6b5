#include "text/index/block_cursor.hpp"

#include <algorithm>
#include <numeric>

#include "text/index/counters.hpp"

namespace winnow {
namespace {

// Several lists are read in turns, a few lines at a time, which the processor's own prefetcher does
// not follow. Asking for bytes past the page's end does no harm.
void prefetch(const uint8_t* bytes, size_t size) {
  constexpr size_t kLineBytes = 64;
  for (size_t at = 0; at < size; at += kLineBytes) __builtin_prefetch(bytes + at);
}

}  // namespace

BlockCursor::BlockCursor(TermField field, const TermEntry& entry, PostingDetail detail)
    : entry_(entry),
      has_norms_(detail != PostingDetail::Docs),
      blocks_(field.pages()),
      position_runs_(field.pages()),
      field_norms_(field.norms()) {
  const DocId segment_docs = field.top().doc_count;
  check_stored(entry.doc_count - 1 < segment_docs, "a term has the wrong number of docs");
  posting_counters.blocks_opened += (entry.doc_count - 1) / kBlockDocs + 1;
  ByteReader locator(entry_.locator());

  if (entry.doc_count > kBlockDocs) {
    const uint8_t flags = locator.get_byte();
    check_stored((flags & ~(kListHasBitmap | kListHasNorms)) == 0, "a list has an unknown flag");
    has_norms_ = (flags & kListHasNorms) != 0;
    skip_list_.emplace(field.pages()).open(Run::read(locator), entry.doc_count, segment_docs);
    if ((flags & kListHasBitmap) != 0) {
      bitmap_.emplace(field.pages(), PagedArray::read(locator), bitmap_bytes(segment_docs),
                      kBitmapStride);
    }
    return;
  }

  // With no skip entry, only decoding tells where the block ends.
  size_ = entry.doc_count;
  open_block(locator.get<uint16_t>() == kBlockElsewhere ? blocks_.at(Address(locator.get_varint()))
                                                        : entry_.locator());
  decode_gaps();
  check_stored(docs_[size_ - 1] < segment_docs, "a doc id is out of range");
  end_ = docs_[size_ - 1] + 1;
  docs_decoded_ = true;
}

bool BlockCursor::move_to(DocId doc) {
  if (!skip_list_) return false;
  if (!group_.covers(doc)) {
    if (doc > skip_list_->groups().back().last_doc) return false;
    skip_list_->load(skip_list_->group_of(doc), group_);
    block_ = group_.block_of(doc);
  } else {
    block_ = doc == end_ ? block_ + 1 : group_.block_of(doc);
  }
  begin_ = block_ == 0 ? group_.begin : group_.blocks[block_ - 1].last_doc + 1;
  end_ = group_.blocks[block_].last_doc + 1;
  size_ = std::min(kBlockDocs, entry_.doc_count - group_.index * kGroupDocs - block_ * kBlockDocs);
  address_ = group_.blocks[block_].address();
  opened_ = docs_decoded_ = positions_opened_ = false;
  return true;
}

void BlockCursor::open_block() {
  const Bytes bytes = blocks_.at(address_);
  prefetch(bytes.data() + 64, 512);
  open_block(bytes);
}

void BlockCursor::open_block(Bytes bytes) {
  ByteReader in(bytes);
  header_ = BlockHeader::decode(in.get<uint16_t>());
  check_stored(header_.frequency_bits <= 30, "a block's header is malformed");
  gaps_ = in.get_bytes(bit_string_bytes(size_, header_.gap_bits)).data();
  frequencies_ = in.get_bytes(bit_string_bytes(size_, header_.frequency_bits)).data();
  if (has_norms_) norms_ = in.get_bytes(size_).data();
  after_norms_ = in;
  opened_ = true;
  if (!docs_decoded_) ++posting_counters.blocks_decoded;
}

void BlockCursor::decode_docs() {
  if (bitmap_) {
    decode_bitmap();
    if (!opened_) ++posting_counters.blocks_decoded;
  } else {
    if (!opened_) open_block();
    decode_gaps();
  }
  check_stored(docs_[size_ - 1] + 1 == end_, "a block does not end where its skip entry says");
  docs_decoded_ = true;
}

void BlockCursor::decode_gaps() {
  if (size_ == kBlockDocs) {
    unpack_gaps(gaps_, header_.gap_bits, begin_ - 1, docs_.data());
  } else {
    DocId doc = begin_ - 1;
    for (uint32_t i = 0; i < size_; ++i) {
      doc += bit_string_value(gaps_, header_.gap_bits, i) + 1;
      docs_[i] = doc;
    }
    std::fill(docs_.begin() + size_, docs_.end(), kNoDoc);
  }
  // Narrower gaps cannot add up to enough to wrap around.
  if (header_.gap_bits >= 24) {
    check_stored(std::is_sorted(docs_.begin(), docs_.begin() + size_), "docs are out of order");
  }
}

Bytes BlockCursor::bitmap_words(DocId begin, DocId end) {
  const size_t first = size_t{begin} / 64 * 8;
  const uint8_t* const words = bitmap_->at(first);
  return {words, std::min((size_t{end} + 63) / 64 * 8, bitmap_->stride_end()) - first};
}

void BlockCursor::decode_bitmap() {
  // Room for the whole of the word in which a damaged bitmap overshoots.
  std::array<DocId, kBlockDocs + kListBitsSlack> docs;
  uint32_t count = 0;
  for (DocId from = begin_; from < end_ && count <= size_;) {
    const DocId base = from / 64 * 64;
    const Bytes words = bitmap_words(from, end_);
    const DocId to = std::min<DocId>(end_, base + words.size() * 8);
    count += posting_kernels().list_bits(words.data(), from - base, to - base, base, size_ - count,
                                         docs.data() + count);
    from = to;
  }
  check_stored(count == size_, "a bitmap disagrees with its skip entries");
  std::fill(docs.begin() + size_, docs.begin() + kBlockDocs, kNoDoc);
  std::copy_n(docs.begin(), kBlockDocs, docs_.begin());
}

// A block's skip entry says how many docs come before it, so only its own stretch is counted.
uint32_t BlockCursor::rank(DocId doc) {
  check_stored(seek(doc), "a bitmap disagrees with its skip entries");
  if (docs_decoded_) return lower_bound(doc);

  uint32_t count = 0;
  for (DocId from = begin_; from < doc;) {
    const DocId base = from / 64 * 64;
    const Bytes words = bitmap_words(from, doc);
    const DocId to = std::min<DocId>(doc, base + words.size() * 8);
    count += posting_kernels().count_between(words.data(), from - base, to - base);
    from = to;
  }
  check_stored(count < size_, "a bitmap disagrees with its skip entries");
  return count;
}

BlockCursor::Progress BlockCursor::find_some(std::span<const DocId> docs,
                                             std::span<DocInBlock, kBlockDocs> found) {
  const size_t limit = std::min(docs.size(), found.size());
  size_t tried = 0;
  size_t count = 0;
  if (bitmap_) {
    const DocId base = docs[0] / 8;
    const uint8_t* const bytes = bitmap_->at(base);
    for (const size_t end = bitmap_->stride_end() * 8; tried < limit && docs[tried] < end;
         ++tried) {
      const DocId doc = docs[tried];
      found[count].which = tried;
      count += bytes[doc / 8 - base] >> doc % 8 & 1;
    }
    return {tried, count};
  }

  if (!seek(docs[0])) return {docs.size(), 0};
  if (!docs_decoded_) decode_docs();
  for (const DocId end = end_; tried < limit && docs[tried] < end;) ++tried;
  return {tried, posting_kernels().find_docs(docs_.data(), docs.data(), tried, found.data())};
}

// A tenant, say, may have no rows for a long stretch, in which a ranked search would get no
// threshold and score every doc. The last gap is remembered, since a union asks again within it.
DocId BlockCursor::next_candidate(DocId doc) {
  if (!bitmap_) return next_doc(doc);
  const DocId last = skip_list_->groups().back().last_doc;
  if (doc > last) return kNoDoc;
  if (doc < gap_begin_ || doc > gap_end_) {
    gap_begin_ = gap_end_ = doc;
    while (gap_end_ < last &&
           load_unaligned<uint64_t>(bitmap_->at(gap_end_ / 64 * size_t{8})) == 0) {
      gap_end_ = gap_end_ / 64 * 64 + 64;
    }
  }
  return gap_end_;
}

void BlockCursor::add_to(Window& window) {
  if (bitmap_) {
    const uint8_t* const words = bitmap_->at(window.start / 8);
    prefetch(words + kWindowBytes, kWindowBytes);
    for (size_t w = 0; w < kWindowWords; ++w) {
      window.words[w] |= load_unaligned<uint64_t>(words + w * 8);
    }
    return;
  }
  const DocId end = window.start + kWindowDocs;
  for (DocId from = window.start; from < end && seek(from); from = end_) {
    const uint32_t first = lower_bound(from);
    const uint32_t last = end_ <= end ? size_ : lower_bound(end);
    posting_kernels().set_bits(docs_.data() + first, last - first, window.words.data());
  }
}

void BlockCursor::restrict(Window& window) {
  if (bitmap_) {
    const uint8_t* const words = bitmap_->at(window.start / 8);
    prefetch(words + kWindowBytes, kWindowBytes);
    for (size_t w = 0; w < kWindowWords; ++w) {
      window.words[w] &= load_unaligned<uint64_t>(words + w * 8);
    }
    return;
  }
  Window mine;
  mine.clear(window.start);
  add_to(mine);
  window.intersect(mine);
}

void BlockCursor::prefetch_norms(std::span<const DocId> docs) {
  if (has_norms_) return;
  for (const DocId doc : docs) __builtin_prefetch(field_norms_.at(doc));
}

void BlockCursor::read_extra_occurrences(std::span<uint32_t, kBlockDocs> out) {
  if (!opened_) open_block();
  if (size_ == kBlockDocs) {
    unpack_block(frequencies_, header_.frequency_bits, out.data());
    return;
  }
  for (uint32_t i = 0; i < size_; ++i) {
    out[i] = bit_string_value(frequencies_, header_.frequency_bits, i);
  }
}

void BlockCursor::read_norms(std::span<uint8_t, kBlockDocs> out) {
  if (has_norms_) {
    if (!opened_) open_block();
    std::copy_n(norms_, size_, out.begin());
    return;
  }
  const DocId* const ids = docs().data();
  for (uint32_t i = 0; i < size_;) {
    const DocId base = ids[i];
    const uint8_t* const norms = field_norms_.at(base);
    const auto page_end = static_cast<DocId>(field_norms_.stride_end());
    const uint32_t last = end_ <= page_end ? size_ : lower_bound(page_end);
    for (; i < last; ++i) out[i] = norms[ids[i] - base];
  }
}

void BlockCursor::open_positions() {
  if (!opened_) open_block();
  ByteReader in = after_norms_;
  read_extra_occurrences(extra_occurrences_);
  packed_positions_.open(
      header_.positions_inline ? in.get_bytes(in.remaining()) : position_runs_.read(Run::read(in)),
      header_.position_bits,
      std::accumulate(extra_occurrences_.begin(), extra_occurrences_.begin() + size_,
                      uint64_t{size_}));
  counted_docs_ = 0;
  counted_positions_ = 0;
  positions_opened_ = true;
}

std::span<const uint32_t> BlockCursor::positions(uint32_t index) {
  if (!positions_opened_ || index < counted_docs_) open_positions();
  const uint32_t* const extra = extra_occurrences_.data();
  const uint64_t first = std::accumulate(extra + counted_docs_, extra + index,
                                         counted_positions_ + (index - counted_docs_));
  counted_docs_ = index;
  counted_positions_ = first;

  const uint32_t count = extra[index] + 1;
  if (positions_.size() < count) positions_.resize(count);
  packed_positions_.read(first, {positions_.data(), count});
  return {positions_.data(), count};
}

}  // namespace winnow
