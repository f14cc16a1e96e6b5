#include "am/segment/row.hpp"

namespace winnow {

void RowWriter::start(Tid tid) {
  out_.clear();
  out_.put_varint(tid.value());
}

void RowWriter::add_null() { out_.put_byte(0); }

// The sign goes in the lowest bit, so that small numbers of either sign are short.
void RowWriter::add_integer(int64_t value) {
  out_.put_byte(1);
  out_.put_varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
}

int64_t RowReader::integer() {
  const uint64_t code = in_.get_varint();
  return static_cast<int64_t>(code >> 1 ^ -(code & 1));
}

void RowWriter::add_keyword(std::string_view value) {
  out_.put_byte(1);
  out_.put_string(value);
}

void RowWriter::open_terms() {
  out_.put_byte(1);
  position_ = UINT32_MAX;
  uncounted_ = 0;
}

void RowWriter::add_term(std::string_view term, uint32_t step) {
  out_.put_varint(2 * (term.size() + 1) + (step != 1 ? 1 : 0));
  out_.put_bytes(bytes_of(term));
  if (step != 1) out_.put_varint(step);
}

// As add_term() for each, but with no branch on the usual token's size or step.
void RowWriter::add_tokens(std::span<const Token> tokens) {
  std::array<uint8_t, 1024> bytes;
  size_t size = 0;
  for (const Token& token : tokens) {
    const uint32_t entry = token.position_entry();
    const uint32_t step = entry - std::exchange(position_, entry);
    uncounted_ += token.adds_to_length() ? 0 : 1;
    const size_t length = token.term.size();
    if (length > kTermSlack || step >= 0x80 || size + kTermSlack + 2 > bytes.size()) [[unlikely]] {
      out_.put_bytes({bytes.data(), std::exchange(size, 0)});
      add_term(token.term, step);
      continue;
    }
    const size_t has_step = step != 1 ? 1 : 0;
    bytes[size] = static_cast<uint8_t>(2 * (length + 1) + has_step);
    std::memcpy(&bytes[size + 1], token.term.data(), kTermSlack);
    bytes[size + 1 + length] = static_cast<uint8_t>(step);
    size += 1 + length + has_step;
  }
  out_.put_bytes({bytes.data(), size});
}

void RowWriter::add_member(std::string_view value) { add_term(value, 1); }

void RowWriter::close_terms() {
  out_.put_byte(uncounted_ == 0 ? 0 : 1);
  if (uncounted_ != 0) out_.put_varint(uncounted_);
}

}  // namespace winnow
