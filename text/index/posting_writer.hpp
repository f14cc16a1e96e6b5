// Writes posting lists, one after another.
#pragma once

#include <span>
#include <vector>

#include "text/index/bit_stream.hpp"
#include "text/index/impacts_builder.hpp"
#include "text/index/packed_positions.hpp"
#include "text/index/term_field.hpp"

namespace winnow {

// What a query reads together is written together: a count never pages in a position.
struct SegmentStreams {
  explicit SegmentStreams(PageSink& sink)
      : pages(&sink), general(sink), postings(sink), positions(sink) {}

  void flush() {
    general.flush();
    postings.flush();
    positions.flush();
  }

  PageSink* pages;
  UnitWriter general;
  UnitWriter postings;
  UnitWriter positions;
};

// It holds a list's docs and frequencies until the list ends, when its density decides its form.
// Positions go out a block at a time.
class PostingWriter {
 public:
  // `norms` has a byte a doc, unless the detail is Docs.
  PostingWriter(SegmentStreams& streams, PostingDetail detail, DocId doc_count, Bytes norms);

  // In ascending order of docs. Only the detail Positions takes `positions`, `frequency` of them.
  void add(DocId doc, uint32_t frequency = 1, const uint32_t* positions = nullptr) {
    if (positions != nullptr && detail_ == PostingDetail::Positions) {
      if (docs_.size() % kBlockDocs == 0 && !docs_.empty()) flush_positions();
      for (uint32_t i = 0; i < frequency; ++i) {
        steps_.push_back(step_to(positions[i], i == 0 ? 0 : positions[i - 1]));
      }
    }
    if (detail_ != PostingDetail::Docs) frequencies_.push_back(frequency);
    docs_.push_back(doc);
    total_frequency_ += frequency;
  }

  struct Occurrence {
    DocId doc;
    uint32_t position;
  };

  // A whole list at once, in ascending order of docs and positions.
  void add_occurrences(std::span<const Occurrence> occurrences);

  void prefetch_norm(DocId doc) const {
    if (doc < norms_.size()) __builtin_prefetch(&norms_[doc]);
  }

  // Ends the list. An empty one has a doc count of 0 and writes nothing.
  TermEntry finish_list(bool is_stop_word = false);

  // Of all lists so far.
  uint64_t total_frequency() const { return total_frequency_; }

 private:
  void flush_positions();
  bool prefers_size() const;
  void put_gaps(std::span<const DocId> docs, DocId begin, BlockHeader& header);
  void put_frequencies(std::span<const uint32_t> frequencies, BlockHeader& header);
  Address write_block(size_t block, uint8_t flags);
  Bytes write_single_block();
  Bytes write_blocks();
  SkipEntry write_group(size_t first_posting, uint8_t flags);
  PagedArray write_bitmap();

  SegmentStreams* streams_;
  PostingDetail detail_;
  DocId doc_count_;
  Bytes norms_;
  uint64_t total_frequency_ = 0;

  bool is_stop_word_ = false;
  std::vector<DocId> docs_;
  std::vector<uint32_t> frequencies_;
  std::vector<uint32_t> steps_;  // of the last block: see packed_positions.hpp
  std::vector<Run> position_runs_;

  ImpactsBuilder block_impacts_;
  ImpactsBuilder group_impacts_;
  ByteWriter block_;
  ByteWriter gap_highs_;
  ByteWriter locator_;
  BitWriter tiny_list_;
};

}  // namespace winnow
