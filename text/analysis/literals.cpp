#include "text/analysis/literals.hpp"

#include <charconv>
#include <cmath>

#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

template <class Number>
std::optional<Number> read_number(std::string_view text) {
  text = trim(text);
  const char* const end = text.data() + text.size();
  Number number{};
  const std::from_chars_result result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return number;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const size_t begin = text.find_first_not_of(kSpaces);
  if (begin == std::string_view::npos) return text.substr(text.size());
  return text.substr(begin, text.find_last_not_of(kSpaces) + 1 - begin);
}

std::string lower_ascii(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

void append_quoted(std::string& out, std::string_view value, char quote) {
  out += quote;
  for (const char c : value) out.append(c == quote ? 2 : 1, c);
  out += quote;
}

bool read_quoted(std::string_view text, size_t& at, std::string& value) {
  const char quote = text[at++];
  value.clear();
  for (;;) {
    const size_t end = text.find(quote, at);
    value += text.substr(at, end - at);
    if (end == std::string_view::npos) return false;
    at = end + 1;
    if (at == text.size() || text[at] != quote) return true;
    value += text[at++];
  }
}

std::string excerpt(std::string_view text) {
  constexpr size_t kMaxBytes = 64;
  const size_t end = character_start(text, kMaxBytes);
  return std::string("\"").append(text.substr(0, end)).append(end < text.size() ? "...\"" : "\"");
}

std::optional<uint32_t> read_unsigned(std::string_view text) { return read_number<uint32_t>(text); }

std::optional<float> read_factor(std::string_view text) {
  const std::optional<float> factor = read_number<float>(text);
  if (!factor || !std::isfinite(*factor) || *factor < 0) return std::nullopt;
  return std::abs(*factor);  // of -0
}

std::string print_factor(float factor) {
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, factor).ptr};
}

}  // namespace winnow
