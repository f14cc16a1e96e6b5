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

  // Some tokens as the inverter keeps them, which another row may have again.
  using NumberedTokens = std::array<uint32_t, 8>;

  // `step` is as step_to() gives it, from the row's last token or from position -1. The term must
  // last until it is numbered. `is_padded` is as for TermTable::prepare().
  void add_token(std::string_view term, uint32_t step, bool is_padded) {
    waiting_[waiting_count_++] = {term, terms_.prepare(term, is_padded), step};
    if (waiting_count_ == waiting_.size()) number_waiting_tokens();
  }
  void number_waiting_tokens();

  // These are for when no token is waiting. Tokens that were taken back may be added again, to any
  // row, if take_back() says that each is one number.
  std::span<const uint32_t> open_row() const { return {row_.data(), row_size_}; }
  bool take_back(size_t from, size_t tokens) {
    const size_t long_steps = std::exchange(row_size_, from) - from - tokens;
    long_steps_ -= long_steps;
    return long_steps == 0;
  }
  void add_numbered(std::span<const uint32_t> tokens) {
    std::copy(tokens.begin(), tokens.end(), room_for(tokens.size()));
    row_size_ += tokens.size();
  }
  void add_numbered(const NumberedTokens& tokens, size_t size) {
    std::memcpy(room_for(tokens.size()), tokens.data(), sizeof tokens);
    row_size_ += size;
  }

  // `uncounted` of its tokens add nothing to its length.
  void finish_row(bool is_null, uint32_t uncounted = 0);

  uint32_t length(uint32_t row) const { return rows_[row].length; }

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
    std::span<const uint32_t> tokens() const { return {first, size}; }

    const uint32_t* first;
    uint32_t size;
    uint32_t length : 31;
    bool is_null : 1;
  };

  struct WaitingToken {
    std::string_view term;
    TermTable::Key key;
    uint32_t step;
  };

  uint32_t* room_for(size_t size) {
    if (row_size_ + size > row_.size()) row_.resize(row_size_ + size + row_size_ / 2);
    return row_.data() + row_size_;
  }
  const uint32_t* keep_row();
  template <class Visit>
  void for_each_token(std::span<const uint32_t> rows, uint32_t first, uint32_t count,
                      Visit visit) const;
  ScatteredArray<size_t> renumber_terms(std::span<const uint32_t> sorted);
  void write_terms(std::span<const uint32_t> rows, std::span<const uint32_t> sorted, uint32_t first,
                   std::span<size_t> starts, std::span<PostingWriter::Occurrence> occurrences,
                   TermFieldWriter& writer) const;

  PostingDetail detail_;
  TermTable terms_;
  std::array<WaitingToken, 64> waiting_;  // for their terms' slots to be fetched
  size_t waiting_count_ = 0;

  // A token is a term's number and a code for its step, or an escape and then the step.
  ScatteredArray<uint32_t> row_;  // the open one
  size_t row_size_ = 0;
  size_t long_steps_ = 0;
  std::vector<ScatteredArray<uint32_t>> chunks_;  // of whole rows; none is ever moved
  size_t chunk_bytes_ = 0;
  size_t token_count_ = 0;
  std::deque<Row> rows_;
};

}  // namespace winnow
