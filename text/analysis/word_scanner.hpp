// Reads a word that is more than a run of letters: a joined word as its parts and their wholes,
// and a script without spaces as characters and their pairs.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "text/analysis/characters.hpp"
#include "text/analysis/token.hpp"
#include "text/analysis/word_breaker.hpp"
#include "text/analysis/word_forms.hpp"

namespace winnow {

// Where the part of an identifier that starts at `at` ends: get|HTTP|Server, utf8|Decode.
size_t find_case_change(std::string_view word, size_t at);

// Whether this can begin such a part.
bool begins_identifier_part(char32_t c);

class WordScanner {
 public:
  WordScanner(bool splits_at_case, std::string_view language)
      : splits_at_case_(splits_at_case), apostrophes_(language) {}

  // Reads the word at `at`, or some of a very long one, or else skips a character. Returns where it
  // stopped. With `finds_words`, ICU's dictionaries give the wholes of a script without spaces.
  size_t scan(std::string_view text, size_t at, bool finds_words);

  // What that read, as it is written, with positions from 0.
  std::span<const Token> tokens() const { return tokens_; }

 private:
  // What lies before a part. A whole is a longest run of parts with no wider gap than some level.
  enum class Gap : uint8_t { Nothing, Hyphen, Dot, Slash, Space };

  struct Part {
    size_t begin;
    size_t end;
    Gap gap;
    Bond bond;
    Role role = Role::Word;
  };

  CharacterKind kind_at(size_t at) const;
  size_t after(size_t at) const;
  void add(size_t begin, size_t end, size_t position, Role role, size_t width = 1);

  size_t scan_joined(size_t at);
  size_t end_of_run(size_t at) const;
  void add_parts(Part run, bool extends_last);
  void split_at_digits(Part part, bool extends_last);
  size_t end_of_signs(size_t at) const;
  bool is_decimal_point(size_t at) const;
  void add_wholes(size_t first, size_t count);

  size_t scan_characters(size_t at, bool finds_words);
  size_t end_of_character(size_t at) const;
  void find_words(bool is_cut_short);

  bool splits_at_case_;
  ApostropheRules apostrophes_;
  std::unique_ptr<WordBreaker> breaker_;  // made when it is first needed

  std::string_view text_;
  std::vector<Part> parts_;
  std::vector<Token> tokens_;
};

}  // namespace winnow
