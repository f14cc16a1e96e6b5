// Reads a posting list a block at a time, in place, decoding only what it is asked for.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "text/index/kernels.hpp"
#include "text/index/packed_positions.hpp"
#include "text/index/skip_list.hpp"
#include "text/index/term_field.hpp"
#include "text/index/tiny_list.hpp"

namespace winnow {

class BlockCursor {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  // `detail` is the field's, but for its list of NULLs.
  BlockCursor(TermField field, const TermEntry& entry, PostingDetail detail);
  BlockCursor(TermField field, const TermEntry& entry)
      : BlockCursor(field, entry, field.top().detail) {}
  BlockCursor(const BlockCursor&) = delete;
  BlockCursor& operator=(const BlockCursor&) = delete;

  // About what one holds for a list of so many docs, with its share of the pages that it reads.
  static size_t memory_for(uint64_t docs) {
    return sizeof(BlockCursor) + std::min<uint64_t>(docs * 8, 2 * kPageBytes);
  }

  uint32_t doc_count() const { return entry_.doc_count; }
  bool has_bitmap() const { return bitmap_.has_value(); }

  // If not, a norm is read from the field's, which likely misses the processor's cache.
  bool has_own_norms() const { return has_norms_; }

  // Null for a list of one block.
  SkipList* skip_list() { return skip_list_ ? &*skip_list_ : nullptr; }

  // Moves, either way, to the block that would hold `doc`. False if the list ends before it.
  bool seek(DocId doc) { return doc - begin_ < end_ - begin_ || move_to(doc); }

  // Moves to `doc` and returns its index in its block, or kAbsent.
  uint32_t find(DocId doc) {
    if (bitmap_) return bit(doc) ? rank(doc) : kAbsent;
    if (!seek(doc)) return kAbsent;
    const uint32_t index = lower_bound(doc);
    return docs_[index] == doc ? index : kAbsent;
  }

  // The same for a doc that the list's bitmap has.
  uint32_t rank(DocId doc);

  struct Progress {
    size_t tried;
    size_t found;
  };

  // Looks for some of the first of the ascending `docs`, and stays on the block of those it finds.
  // A bitmap gives no index: ask rank().
  Progress find_some(std::span<const DocId> docs, std::span<DocInBlock, kBlockDocs> found);

  bool contains(DocId doc) { return bitmap_ ? bit(doc) : find(doc) != kAbsent; }

  // The first doc from `doc` on, or kNoDoc.
  DocId next_doc(DocId doc) { return seek(doc) ? docs_[lower_bound(doc)] : kNoDoc; }

  // The same, or an earlier doc from `doc` on where that saves decoding.
  DocId next_candidate(DocId doc);

  // Sets the bits of the list's docs.
  void add_to(Window& window);
  // Clears the bits of the others.
  void restrict(Window& window);

  // As DocSet's. The list gets at most `room` docs, which is at least a block's.
  void mark_members(std::span<const DocId> docs, bool* flags);
  DocId list(DocId begin, DocId end, uint32_t room, DocList& out);

  // The bitmap's words from the one with `begin`, up to the one before `end` or to the page's last.
  Bytes bitmap_words(DocId begin, DocId end);

  // Starts to bring the norms of the ascending `docs` into the processor's cache.
  void prefetch_norms(std::span<const DocId> docs);

  // The rest is about the current block.

  // One past its last doc.
  DocId block_end() const { return end_; }

  // Its place among the blocks of its skip group.
  uint32_t block_in_group() const { return block_; }

  std::span<const DocId> docs() {
    if (!docs_decoded_) decode_docs();
    return {docs_.data(), size_};
  }

  // The index of its first doc from `doc` on, which is before the block's end.
  uint32_t lower_bound(DocId doc) {
    if (!docs_decoded_) decode_docs();
    uint32_t index = 0;
    for (uint32_t step = kBlockDocs / 2; step > 0; step /= 2) {
      index += docs_[index + step - 1] < doc ? step : 0;
    }
    return index;
  }

  uint32_t frequency(uint32_t index) {
    if (!opened_) open_block();
    if (header_.unary_bytes > 0) [[unlikely]] {
      return unary_occurrences(index).count;
    }
    return 1 + bit_string_value(frequencies_, header_.frequency_bits, index);
  }

  // `doc` is the one at `index`.
  uint8_t norm(uint32_t index, DocId doc) {
    if (!has_norms_) return *field_norms_.at(doc);
    if (!opened_) open_block();
    return bit_string_value(norms_, header_.norm_bits, index);
  }

  // The frequencies less one, in the order of docs().
  void read_extra_occurrences(std::span<uint32_t, kBlockDocs> out);
  void read_norms(std::span<uint8_t, kBlockDocs> out);

  // Starts to bring the positions into the processor's cache.
  void prefetch_positions() {
    if (!positions_fetched_ && !is_tiny_) fetch_positions();
  }

  // Valid until the next call.
  std::span<const uint32_t> positions(uint32_t index);

 private:
  bool bit(DocId doc) { return (*bitmap_->at(doc / 8) >> doc % 8 & 1) != 0; }
  bool move_to(DocId doc);
  void open_block();
  void open_block(Bytes bytes);
  void decode_docs();
  void decode_gaps();
  void decode_bitmap();
  void open_single_block(DocId segment_docs);
  void fetch_positions();
  void open_positions();
  uint32_t count_occurrences();
  Occurrences unary_occurrences(uint32_t index);

  TermEntry entry_;
  PostingDetail detail_;
  bool is_first_format_;
  bool is_tiny_ = false;
  bool has_norms_;
  UnitReader blocks_;
  RunReader position_runs_;
  PagedArrayReader field_norms_;
  std::optional<PagedArrayReader> bitmap_;
  std::optional<SkipList> skip_list_;
  SkipGroup group_;
  GroupAddresses addresses_;
  DocId gap_begin_ = kNoDoc;  // the bitmap has no doc in [gap_begin_, gap_end_)
  DocId gap_end_ = 0;

  // The current block has those of the list's docs that lie in [begin_, end_).
  uint32_t block_ = 0;
  DocId begin_ = 0;
  DocId end_ = 0;
  uint32_t size_ = 0;
  Address only_positions_{};  // of a list of one block
  bool opened_ = false;
  bool docs_decoded_ = false;
  bool positions_fetched_ = false;
  bool positions_opened_ = false;

  BlockHeader header_{};
  const uint8_t* gaps_ = nullptr;
  const uint8_t* frequencies_ = nullptr;
  const uint8_t* norms_ = nullptr;
  ByteReader after_norms_;
  uint32_t found_index_ = kAbsent;
  Occurrences found_{};
  Bytes stored_positions_;
  uint32_t occurrence_count_ = 0;
  PositionReader packed_positions_;

  // Not aligned for vectors: glibc does not reuse what it frees for memalign, so the heap would
  // grow with each cursor.
  std::array<DocId, kBlockDocs> docs_;                // past size_, kNoDoc
  std::array<uint32_t, kBlockDocs> occurrence_ends_;  // where frequencies are a bit string
  std::vector<uint32_t> positions_;
  TinyList tiny_;
};

}  // namespace winnow
