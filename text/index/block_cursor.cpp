#include "text/index/block_cursor.hpp"

#include <algorithm>
#include <functional>

#include "text/index/counters.hpp"

namespace winnow {
namespace {

// The high parts of a block's gaps: see rice_low_bits().
constexpr size_t kMaxGapHighBytes = bit_string_bytes(kBlockDocs, 3);

// A block's worth of a bit string that may be shorter.
void unpack(const uint8_t* in, uint32_t bits, uint32_t count, uint32_t* out) {
  if (count == kBlockDocs) return unpack_block(in, bits, out);
  for (uint32_t i = 0; i < count; ++i) out[i] = bit_string_value(in, bits, i);
}

// The same as unpack_gaps() gives it.
[[gnu::always_inline]] inline void add_up(const uint8_t* in, uint32_t bits, uint32_t count,
                                          uint32_t previous, uint32_t* out) {
  if (count == kBlockDocs) return unpack_gaps(in, bits, previous, out);
  for (uint32_t i = 0; i < count; ++i) out[i] = previous += bit_string_value(in, bits, i) + 1;
}

}  // namespace

BlockCursor::BlockCursor(TermField field, const TermEntry& entry, PostingDetail detail)
    : entry_(entry),
      detail_(detail),
      is_first_format_(field.top().is_first_format),
      has_norms_(detail != PostingDetail::Docs),
      blocks_(field.pages()),
      position_runs_(field.pages()),
      field_norms_(field.norms()) {
  const DocId segment_docs = field.top().doc_count;
  check_stored(entry.doc_count - 1 < segment_docs, "a term has the wrong number of docs");
  posting_counters.blocks_opened += (entry.doc_count - 1) / kBlockDocs + 1;

  if (entry.doc_count > kBlockDocs) {
    ByteReader locator(entry_.locator());
    const uint8_t flags = locator.get_byte();
    check_stored((flags & ~(kListHasBitmap | kListHasNorms)) == 0, "a list has an unknown flag");
    has_norms_ = (flags & kListHasNorms) != 0;
    skip_list_.emplace(field.pages(), detail, is_first_format_)
        .open(Run::read(locator), entry.doc_count, segment_docs);
    if ((flags & kListHasBitmap) != 0) {
      bitmap_.emplace(field.pages(), PagedArray::read(locator), bitmap_bytes(segment_docs),
                      kBitmapStride);
    }
    return;
  }

  open_single_block(segment_docs);
}

// With no skip entry, only decoding tells where the block ends.
void BlockCursor::open_single_block(DocId segment_docs) {
  size_ = entry_.doc_count;
  ByteReader locator(entry_.locator());
  is_tiny_ = !is_first_format_ && is_tiny_list(entry_.locator());
  if (is_tiny_) {
    tiny_.open(entry_.locator(), has_norms_, segment_docs, {docs_.data(), size_});
    std::fill(docs_.begin() + size_, docs_.end(), kNoDoc);
    header_.frequency_bits = 32;
    frequencies_ = tiny_.frequencies();
    norms_ = tiny_.norms();
    opened_ = true;
    ++posting_counters.blocks_decoded;
  } else {
    if (!is_first_format_) {
      open_block(blocks_.at(Address(locator.get_varint() / 2)));
      if (detail_ == PostingDetail::Positions) only_positions_ = Address(locator.get_varint());
    } else if (locator.get<uint16_t>() == kBlockElsewhere) {
      open_block(blocks_.at(Address(locator.get_varint())));
    } else {
      open_block(entry_.locator());
    }
    decode_gaps();
    check_stored(docs_[size_ - 1] < segment_docs, "a doc id is out of range");
  }
  end_ = docs_[size_ - 1] + 1;
  docs_decoded_ = true;
}

bool BlockCursor::move_to(DocId doc) {
  if (!skip_list_) return false;
  if (!group_.covers(doc)) {
    if (doc > skip_list_->groups().back().last_doc) return false;
    skip_list_->load(skip_list_->group_of(doc), group_, &addresses_);
    block_ = group_.block_of(doc);
  } else {
    block_ = doc == end_ ? block_ + 1 : group_.block_of(doc);
  }
  begin_ = block_ == 0 ? group_.begin : group_.blocks[block_ - 1].last_doc + 1;
  end_ = group_.blocks[block_].last_doc + 1;
  size_ = std::min(kBlockDocs, entry_.doc_count - group_.index * kGroupDocs - block_ * kBlockDocs);
  opened_ = docs_decoded_ = positions_fetched_ = positions_opened_ = false;
  return true;
}

void BlockCursor::open_block() {
  const Bytes bytes = blocks_.at(addresses_.blocks[block_]);
  prefetch(bytes.data() + 64, 512);
  open_block(bytes);
}

void BlockCursor::open_block(Bytes bytes) {
  ByteReader in(bytes);
  const auto code = in.get<uint16_t>();
  if (is_first_format_) {
    header_ = BlockHeader::decode_first_format(code);
  } else {
    header_ = BlockHeader::decode(code);
  }
  check_stored(header_.frequency_bits <= 30, "a block's header is malformed");
  gaps_ = in.get_bytes(bit_string_bytes(size_, header_.gap_bits)).data();
  frequencies_ =
      in.get_bytes(bit_string_bytes(size_, header_.frequency_bits) + header_.unary_bytes).data();
  if (has_norms_) norms_ = in.get_bytes(bit_string_bytes(size_, header_.norm_bits)).data();
  found_index_ = kAbsent;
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
  add_up(gaps_, header_.gap_bits, size_, begin_ - 1, docs_.data());
  std::fill(docs_.begin() + size_, docs_.end(), kNoDoc);
  if (header_.gaps_are_rice) {
    const size_t size = std::min(after_norms_.remaining(), kMaxGapHighBytes);
    check_stored(posting_kernels().add_unary_sums(after_norms_.position(), size, size_,
                                                  header_.gap_bits, docs_.data()),
                 "a block has too few docs");
  }
  // Narrower gaps cannot add up to enough to wrap around.
  if (header_.gap_bits >= 22) {
    const std::span<const DocId> docs(docs_.data(), size_);
    check_stored(docs_[0] >= begin_ && std::adjacent_find(docs.begin(), docs.end(),
                                                          std::greater_equal()) == docs.end(),
                 "docs are out of order");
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

void BlockCursor::mark_members(std::span<const DocId> docs, bool* flags) {
  std::array<DocInBlock, kBlockDocs> found;
  while (!docs.empty()) {
    const auto [tried, count] = find_some(docs, found);
    for (const DocInBlock& doc : std::span(found).first(count)) flags[doc.which] = true;
    docs = docs.subspan(tried);
    flags += tried;
  }
}

DocId BlockCursor::list(DocId begin, DocId end, uint32_t room, DocList& out) {
  for (out.size = 0; begin < end && seek(begin); begin = end_) {
    if (out.size + size_ > room) return begin;
    const DocId* const block = docs().data();
    const uint32_t first = block[0] >= begin ? 0 : lower_bound(begin);
    const uint32_t last = end_ <= end ? size_ : lower_bound(end);
    std::copy(block + first, block + last, out.ids.begin() + out.size);
    out.size += last - first;
  }
  return end;
}

void BlockCursor::prefetch_norms(std::span<const DocId> docs) {
  if (has_norms_) return;
  for (const DocId doc : docs) __builtin_prefetch(field_norms_.at(doc));
}

// A phrase asks for a doc's frequency, and then for its positions.
Occurrences BlockCursor::unary_occurrences(uint32_t index) {
  if (index != found_index_) {
    found_ = posting_kernels().find_occurrences(frequencies_, header_.unary_bytes, index);
    check_stored(found_.count > 0, "a block has too few frequencies");
    found_index_ = index;
  }
  return found_;
}

void BlockCursor::read_extra_occurrences(std::span<uint32_t, kBlockDocs> out) {
  if (!opened_) open_block();
  if (header_.unary_bytes == 0)
    return unpack(frequencies_, header_.frequency_bits, size_, out.data());
  check_stored(posting_kernels().unpack_unary(frequencies_, header_.unary_bytes, size_, out.data()),
               "a block has too few frequencies");
}

void BlockCursor::read_norms(std::span<uint8_t, kBlockDocs> out) {
  if (has_norms_) {
    if (!opened_) open_block();
    std::array<uint32_t, kBlockDocs> norms;
    if (size_ < kBlockDocs) norms.fill(0);
    unpack(norms_, header_.norm_bits, size_, norms.data());
    for (uint32_t i = 0; i < kBlockDocs; ++i) out[i] = static_cast<uint8_t>(norms[i]);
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

uint32_t BlockCursor::count_occurrences() {
  if (header_.unary_bytes > 0) {
    const uint32_t last = header_.unary_bytes - 1;
    return last * 8 + bits_needed(frequencies_[last]);
  }
  add_up(frequencies_, header_.frequency_bits, size_, 0, occurrence_ends_.data());
  return occurrence_ends_[size_ - 1];
}

void BlockCursor::fetch_positions() {
  constexpr size_t kUsualBytes = 256;
  if (!opened_) open_block();
  if (!is_first_format_) {
    stored_positions_ = position_runs_.read(
        skip_list_ ? addresses_.positions[block_] : only_positions_, header_.positions_are_blob);
  } else if (ByteReader in = after_norms_; header_.positions_inline) {
    stored_positions_ = in.get_bytes(in.remaining());
  } else {
    stored_positions_ = position_runs_.read(Run::read(in));
  }
  prefetch(stored_positions_.data(), kUsualBytes);
  occurrence_count_ = count_occurrences();
  positions_fetched_ = true;
}

void BlockCursor::open_positions() {
  prefetch_positions();
  if (is_first_format_) {
    packed_positions_.open_plain(stored_positions_, header_.position_bits, occurrence_count_);
  } else {
    packed_positions_.open(stored_positions_, occurrence_count_);
  }
  positions_opened_ = true;
}

std::span<const uint32_t> BlockCursor::positions(uint32_t index) {
  if (is_tiny_) {
    tiny_.read_positions(index, positions_);
    return positions_;
  }
  if (!positions_opened_) open_positions();
  Occurrences found;
  if (header_.unary_bytes > 0) {
    found = unary_occurrences(index);
  } else {
    found.first = index == 0 ? 0 : occurrence_ends_[index - 1];
    found.count = occurrence_ends_[index] - found.first;
  }
  check_stored(uint64_t{found.first} + found.count <= occurrence_count_,
               "a block has too many occurrences");
  if (positions_.size() < found.count) positions_.resize(found.count);
  packed_positions_.read(found.first, {positions_.data(), found.count});
  return {positions_.data(), found.count};
}

}  // namespace winnow
