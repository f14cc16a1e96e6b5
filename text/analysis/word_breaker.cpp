#include "text/analysis/word_breaker.hpp"

#include <unicode/bytestream.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include "text/analysis/icu_status.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

bool has_letter_or_digit(std::string_view segment) {
  for (size_t at = 0; at < segment.size();) {
    const auto c = static_cast<UChar32>(next_character(segment, at));
    // Two half-width sound marks are letters by category, yet attach to whatever precedes them.
    const bool is_sound_mark = c == 0xFF9E || c == 0xFF9F;
    if ((U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK)) != 0 && !is_sound_mark) return true;
  }
  return false;
}

}  // namespace

WordBreaker::WordBreaker() {
  UErrorCode status = U_ZERO_ERROR;
  iterator_.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  composer_ = icu::Normalizer2::getNFCInstance(status);
  check_icu(status);
}

// ICU's dictionaries and its rules for Hangul know composed text only, so that comes first.
std::span<const WordBreaker::Word> WordBreaker::split(std::string_view stretch) {
  const icu::StringPiece piece(stretch.data(), static_cast<int32_t>(stretch.size()));
  UErrorCode status = U_ZERO_ERROR;
  composed_.clear();
  if (composer_->isNormalizedUTF8(piece, status) != 0) {
    find_words(stretch);
    return words_;
  }
  icu::StringByteSink<std::string> sink(&composed_);
  composer_->normalizeUTF8(0, piece, sink, &edits_, status);
  check_icu(status);
  find_words(composed_);
  restore_offsets(stretch);
  return words_;
}

void WordBreaker::find_words(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  UText source = UTEXT_INITIALIZER;
  utext_openUTF8(&source, text.data(), static_cast<int64_t>(text.size()), &status);
  iterator_->setText(&source, status);  // takes a shallow copy
  utext_close(&source);
  check_icu(status);

  words_.clear();
  size_t begin = 0;
  for (int32_t end = iterator_->next(); end != icu::BreakIterator::DONE; end = iterator_->next()) {
    const std::string_view segment = text.substr(begin, end - begin);
    if (has_letter_or_digit(segment)) words_.push_back({segment, begin, static_cast<size_t>(end)});
    begin = end;
  }
}

void WordBreaker::restore_offsets(std::string_view stretch) {
  icu::Edits::Iterator edits = edits_.getFineIterator();
  UErrorCode status = U_ZERO_ERROR;
  const auto original = [&](size_t offset) -> size_t {
    return edits.sourceIndexFromDestinationIndex(static_cast<int32_t>(offset), status);
  };
  for (Word& word : words_) {
    word.begin = std::min(original(word.begin), stretch.size());
    word.end = std::clamp(original(word.end), word.begin, stretch.size());
  }
  check_icu(status);
}

}  // namespace winnow
