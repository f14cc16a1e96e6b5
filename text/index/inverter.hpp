// Turns one field's rows of terms into posting lists.
//
// Rows are kept as they come, at four bytes a token, and inverted at the end by a counting sort. So
// they may come in any order, and nothing is allocated for a term or a token.
#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "columnar/doc_bitmap.hpp"
#include "text/index/term_field_writer.hpp"
#include "text/index/term_table.hpp"

namespace winnow {

class Inverter {
 public:
  explicit Inverter(PostingDetail detail) : detail_(detail) {}

  // `step` is the distance from the row's last token, or from position -1. The term must last until
  // the row is finished. `is_padded` is as for TermTable::prepare().
  void add_token(std::string_view term, uint32_t step, bool is_padded) {
    waiting_[waiting_count_++] = {term, terms_.prepare(term, is_padded), step};
    if (waiting_count_ == waiting_.size()) number_waiting_tokens();
  }
  // `uncounted` of its tokens add nothing to its length.
  void finish_row(bool is_null, uint32_t uncounted = 0);

  size_t memory_used() const;
  // What write() takes on top of that.
  size_t memory_to_write() const;

  // Doc i is the row `rows[i]`. Call it once.
  TermFieldTop write(std::span<const uint32_t> rows, SegmentStreams& streams);

  // After write(): the row's first term, or nothing if it has none.
  std::optional<TermId> first_term(uint32_t row) const;

  // The docs that have some term more than once. `rows` is as for write().
  DocBitmap docs_with_repeats(std::span<const uint32_t> rows, uint32_t term_count) const;

 private:
  struct Row {
    uint64_t tokens_begin : 55;
    uint8_t norm : 8;
    bool is_null : 1;
  };

  struct WaitingToken {
    std::string_view term;
    TermTable::Key key;
    uint32_t step;
  };

  void number_waiting_tokens();
  template <class Visit>
  void for_each_token(std::span<const uint32_t> rows, uint32_t first, uint32_t count,
                      Visit visit) const;
  ScatteredArray<size_t> renumber_terms(std::span<const uint32_t> sorted);
  void write_terms(std::span<const uint32_t> rows, std::span<const uint32_t> sorted, uint32_t first,
                   std::span<size_t> starts, TermFieldWriter& writer) const;

  PostingDetail detail_;
  TermTable terms_;
  std::array<WaitingToken, 64> waiting_;  // for their terms' slots to be fetched
  size_t waiting_count_ = 0;
  std::deque<uint32_t> tokens_;  // a term's number and its step, or an escape and then the step
  std::deque<Row> rows_{{}};     // the last one is open
  uint64_t row_length_ = 0;
};

}  // namespace winnow
