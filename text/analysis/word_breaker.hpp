// Finds the words of a short stretch of text with ICU's rules and dictionaries.
#pragma once

#include <unicode/brkiter.h>
#include <unicode/edits.h>
#include <unicode/normalizer2.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace winnow {

class WordBreaker {
 public:
  struct Word {
    std::string_view text;  // composed (NFC)
    size_t begin;           // where it is in the stretch
    size_t end;
  };

  WordBreaker();

  // The segments that hold a letter or a digit. They last until the next call.
  std::span<const Word> split(std::string_view stretch);

  // Whether the last words point into this object rather than into the stretch.
  bool words_are_copies() const { return !composed_.empty(); }

 private:
  void find_words(std::string_view text);
  void restore_offsets(std::string_view stretch);

  std::unique_ptr<icu::BreakIterator> iterator_;
  const icu::Normalizer2* composer_;
  std::string composed_;
  icu::Edits edits_;
  std::vector<Word> words_;
};

}  // namespace winnow
