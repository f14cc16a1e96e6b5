// Writes posting lists, one after another.
#pragma once

#include <span>
#include <vector>

#include "text/index/impacts_builder.hpp"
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
      positions_.insert(positions_.end(), positions, positions + frequency);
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

  // Ends the list. An empty one has a doc count of 0 and writes nothing.
  TermEntry finish_list();

  // Of all lists so far.
  uint64_t total_frequency() const { return total_frequency_; }

 private:
  struct PositionRun {
    uint32_t bits;
    Run run;
  };

  uint32_t pack_last_positions();
  void flush_positions();
  void encode_block(size_t block, uint8_t flags);
  void write_single_block(ByteWriter& locator);
  void write_blocks(ByteWriter& locator);
  PagedArray write_bitmap();

  SegmentStreams* streams_;
  PostingDetail detail_;
  DocId doc_count_;
  Bytes norms_;
  uint64_t total_frequency_ = 0;

  std::vector<DocId> docs_;
  std::vector<uint32_t> frequencies_;
  std::vector<uint32_t> positions_;  // of the last block
  std::vector<PositionRun> position_runs_;

  ImpactsBuilder block_impacts_;
  ImpactsBuilder group_impacts_;
  ByteWriter block_;
  ByteWriter packed_positions_;
  ByteWriter locator_;
};

}  // namespace winnow
