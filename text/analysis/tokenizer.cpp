#include "text/analysis/tokenizer.hpp"

#include <unicode/uchar.h>

#include <cstring>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/ascii_words.hpp"
#include "text/analysis/characters.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

// ICU sees no more than this at once, which bounds its memory and the time between checks.
constexpr size_t kMaxStretchBytes = 16384;

size_t find_non_ascii(std::string_view text, size_t at) {
  for (uint64_t bytes = 0; at + sizeof bytes <= text.size(); at += sizeof bytes) {
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    if ((bytes & 0x8080808080808080) != 0) break;
  }
  while (at < text.size() && U8_IS_SINGLE(text[at])) ++at;
  return at;
}

// No word crosses these, so the stretches between them are split each on its own. Versions of ICU
// disagree about '@' and the colons, and never see them.
bool ends_stretch(char32_t c) {
  return c <= ' ' || c == '@' || c == ':' || c == U'\uFF1A' || c == U'\uFE55';
}

bool is_plain_punctuation(char32_t c) {
  const auto character = static_cast<UChar32>(c);
  return u_ispunct(character) != 0 &&
         u_getIntPropertyValue(character, UCHAR_WORD_BREAK) == U_WB_OTHER;
}

// A stretch that is too long is cut at punctuation, if its second half has any.
size_t find_stretch_end(std::string_view text, size_t begin) {
  size_t punctuation = 0;
  size_t at = begin;
  while (at < text.size()) {
    if (at - begin >= kMaxStretchBytes) return punctuation != 0 ? punctuation : at;
    size_t next = at;
    const char32_t c = next_character(text, next);
    if (ends_stretch(c)) break;
    if (at - begin > kMaxStretchBytes / 2 && is_plain_punctuation(c)) punctuation = at;
    at = next;
  }
  return at;
}

bool is_separator(char32_t c) {
  return c <= ' ' ||
         (c > '~' && (c == kReplacementCharacter || u_isUWhiteSpace(static_cast<UChar32>(c)) != 0));
}

// Whether a word that ends at `at` may be joined to more, or have signs.
bool may_go_on(std::string_view text, size_t at) {
  if (at == text.size() || text[at] == ' ') return false;
  if (text[at] == '+' || text[at] == '#') return true;
  return is_joiner(kind_of(static_cast<uint8_t>(text[at]))) && at + 1 < text.size() &&
         text[at + 1] != ' ';
}

}  // namespace

Tokenizer::Tokenizer(const AnalyzerSpec& spec)
    : kind_(spec.tokenizer),
      is_first_version_(spec.is_first_version()),
      scanner_(kind_ == TokenizerKind::Code, spec.language) {}

void Tokenizer::split(std::string_view text, bool finds_words, const TokenConsumer& consume) {
  text_ = text;
  consume_ = &consume;
  finds_words_ = finds_words;
  scanned_ = 0;
  position_ = 0;
  count_ = 0;
  if (kind_ == TokenizerKind::Whitespace || kind_ == TokenizerKind::Ngram) {
    split_at_whitespace();
  } else {
    split_at_word_boundaries();
  }
  flush();
}

void Tokenizer::flush() {
  check_interrupts();
  if (count_ > 0) (*consume_)({words_.data(), count_});
  count_ = 0;
}

inline void Tokenizer::add(std::string_view word, size_t begin, size_t end) {
  words_[count_++] = {word, position_++, static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  if (count_ == words_.size()) flush();
}

inline void Tokenizer::add_word(std::string_view word, size_t begin, size_t end) {
  if (kind_ == TokenizerKind::Code) {
    add_identifier_parts(word, begin, end);
  } else {
    add(word, begin, end);
  }
}

void Tokenizer::add_identifier_parts(std::string_view word, size_t begin, size_t end) {
  const bool is_as_written = word.data() == text_.data() + begin;
  for (size_t at = 0; at < word.size();) {
    const size_t start = at;
    if (!begins_identifier_part(next_character(word, at))) continue;
    at = find_case_change(word, start);
    add(word.substr(start, at - start), is_as_written ? begin + start : begin,
        is_as_written ? begin + at : end);
  }
}

void Tokenizer::split_at_whitespace() {
  size_t begin = 0;
  for (size_t at = 0; at < text_.size();) {
    const size_t end = at;
    const char32_t c = next_character(text_, at);
    const bool is_invisible_space = c == U'\u200B' && kind_ == TokenizerKind::Whitespace;
    if (!is_separator(c) && (is_first_version_ || !is_invisible_space)) continue;
    if (end > begin) add(text_.substr(begin, end - begin), begin, end);
    begin = at;
  }
  if (begin < text_.size()) add(text_.substr(begin), begin, text_.size());
}

void Tokenizer::split_at_word_boundaries() {
  for (size_t at = 0; at < text_.size();) {
    size_t begin = find_non_ascii(text_, at);
    if (begin == text_.size()) {
      split_ascii(at, begin);
      return;
    }
    const size_t non_ascii = begin;
    while (begin > at && !ends_stretch(text_[begin - 1])) --begin;
    split_ascii(at, begin);
    at = begin;
    while (at <= non_ascii) {
      const size_t end = find_stretch_end(text_, at);
      if (end == at) {
        next_character(text_, at);
      } else if (is_first_version_) {
        split_with_icu(std::exchange(at, end), end);
      } else {
        scan(at, end);
        at = scanned_;
      }
    }
  }
}

void Tokenizer::split_ascii(size_t begin, size_t end) {
  AsciiWords words(text_.substr(begin, end - begin));
  for (std::string_view word; !(word = words.next()).empty();) {
    const size_t start = word.data() - text_.data();
    const size_t stop = start + word.size();
    if (is_first_version_) {
      add_word(word, start, stop);
    } else if (words.has_only_letters() && start >= scanned_ && !may_go_on(text_, stop) &&
               kind_ != TokenizerKind::Code) [[likely]] {
      add(word, start, stop);
    } else {
      scan(start, stop);
    }
  }
}

// The last word may end past `end`.
void Tokenizer::scan(size_t begin, size_t end) {
  for (scanned_ = std::max(scanned_, begin); scanned_ < end;) {
    scanned_ = scanner_.scan(text_, scanned_, finds_words_);
    if (scanner_.tokens().empty()) {
      check_interrupts();
      continue;
    }
    for (const Token& token : scanner_.tokens()) {
      words_[count_] = token;
      words_[count_].position += position_;
      if (++count_ == words_.size()) flush();
    }
    position_ += scanner_.tokens().back().position + 1;
  }
}

void Tokenizer::split_with_icu(size_t begin, size_t end) {
  check_interrupts();
  if (!breaker_) breaker_ = std::make_unique<WordBreaker>();
  for (const WordBreaker::Word& word : breaker_->split(text_.substr(begin, end - begin))) {
    add_word(word.text, begin + word.begin, begin + word.end);
  }
  if (breaker_->words_are_copies()) flush();
}

}  // namespace winnow
