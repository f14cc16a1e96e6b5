// An analysed row as bytes: what the pending list stores and a segment builder takes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "columnar/byte_stream.hpp"
#include "columnar/page_directory.hpp"
#include "text/analysis/token.hpp"

namespace winnow {

// After start(), give each field of the schema its value, in order.
class RowWriter {
 public:
  void start(Tid tid);
  void add_null();
  void add_integer(int64_t value);
  void add_keyword(std::string_view value);

  // A Text or KeywordSet value: open it, add any number of terms, and close it.
  void open_terms();
  void add_tokens(std::span<const Token> tokens);  // Text
  void add_member(std::string_view value);         // KeywordSet; repeats count once
  void close_terms();

  Bytes bytes() const { return out_.bytes(); }

 private:
  ByteWriter out_;
  uint32_t position_ = 0;
};

Tid row_tid(Bytes row);

}  // namespace winnow
