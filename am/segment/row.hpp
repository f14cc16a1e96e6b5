// An analysed row as bytes: what the pending list stores and a segment builder takes.
//
// It is the TID, and then for each field a byte that is 0 for a NULL, and the value. Terms end with
// a 0, or with a 1 and how many of them add nothing to the text's length. Each starts with twice
// (its size + 1), plus 1 if a step other than 1 follows its text.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "columnar/byte_stream.hpp"
#include "columnar/page_directory.hpp"
#include "text/analysis/token.hpp"

namespace winnow {

// This many bytes can be read from the start of any term that an analyzer gives.
inline constexpr size_t kTermSlack = 32;

// After start(), give each field of the schema its value, in order.
class RowWriter {
 public:
  void start(Tid tid);
  void add_null();
  void add_integer(int64_t value);
  void add_keyword(std::string_view value);

  // A Text or KeywordSet value: open it, add any number of terms, and close it.
  void open_terms();
  void add_tokens(std::span<const Token> tokens);  // Text; kTermSlack bytes are read of each term
  void add_member(std::string_view value);         // KeywordSet; repeats count once
  void close_terms();

  Bytes bytes() const { return out_.bytes(); }

 private:
  void add_term(std::string_view term, uint32_t step);

  ByteWriter out_;
  uint32_t position_ = 0;
  uint32_t uncounted_ = 0;
};

// Reads a row back, given the schema that it was written for.
class RowReader {
 public:
  struct Term {
    std::string_view text;
    uint32_t step;  // from the last token's position entry, or from -1, modulo 2^32
  };

  explicit RowReader(Bytes row) : in_(row), tid_(in_.get_varint()) {}

  Tid tid() const { return tid_; }

  // Starts the next field. False for a NULL, which has nothing more.
  bool open_value() {
    uncounted_ = 0;
    return in_.get_byte() != 0;
  }
  int64_t integer();
  std::string_view keyword() { return in_.get_string(); }

  // False once the value has no more.
  bool next_term(Term& term) {
    const uint64_t header = in_.get_varint();
    if (header <= 1) {
      if (header == 1) uncounted_ = in_.get_varint32();
      return false;
    }
    term.text = text_of(in_.get_bytes(header / 2 - 1));
    if (at_end() || (*in_.position() >> 7 & header) != 0) [[unlikely]] {
      term.step = header % 2 == 0 ? 1 : in_.get_varint32();
      return true;
    }
    // Whether a step follows depends on the stop words, which is too random for a branch.
    const uint32_t has_step = header % 2;
    term.step = 1 + (*in_.get_bytes(has_step).data() - 1U) * has_step;
    return true;
  }

  // After that: how many of the terms add nothing to the length.
  uint32_t uncounted() const { return uncounted_; }

  size_t remaining() const { return in_.remaining(); }
  bool at_end() const { return in_.at_end(); }

 private:
  ByteReader in_;
  Tid tid_;
  uint32_t uncounted_ = 0;
};

}  // namespace winnow
