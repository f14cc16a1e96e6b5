// Turns text into tokens: split, dictionaries, fold, stop words, stem, unaccent, n-grams.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer_spec.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/token_filter.hpp"

namespace winnow {

// A longer word is stored as its beginning and a hash of the whole, so it stays distinct.
inline constexpr size_t kMaxTermBytes = 255;

class Analyzer {
 public:
  explicit Analyzer(AnalyzerSpec spec, Lexicon lexicon = {});
  ~Analyzer();

  const AnalyzerSpec& spec() const { return spec_; }

  // Takes any bytes; what is not UTF-8 separates words. Memory is bounded whatever the length, and
  // only a cancel, a dictionary or `consume` throws. `consume` must not use this analyzer.
  // Returns how many positions the text has.
  uint32_t analyze(std::string_view text, const TokenConsumer& consume);

  // The same, with a Whole for each word of a script without spaces. A text has those only if
  // stores_unspaced_words().
  void analyze_query(std::string_view text, const TokenConsumer& consume);
  bool stores_unspaced_words() const { return !spec_.dictionaries.empty(); }

  // The tokens before dictionaries, stop words and stemming: only split, folded and unaccented.
  void split(std::string_view text, const TokenConsumer& consume);

  // The first takes a word as it is written, and the second as split() gives it. The second is
  // false where stop words are not stored.
  bool is_stop_word(std::string_view word) const;
  bool may_begin_stop_word(std::string_view prefix) const;

  // The text as one term, folded, joined and unaccented but not stemmed. It may be empty.
  std::string verbatim_term(std::string_view text) const;

  // The term that analyze() made of `source`, as it would be if no term were shortened.
  std::string whole_term(std::string_view term, std::string_view source) const;

  // The term for a word that split() gave, had it been no stop word.
  std::string stem(std::string_view word);

  // One word as split() gives it, however many parts it has.
  std::string spell(std::string_view word) const;

  // See beginnings.hpp.
  bool stores_beginnings() const;
  std::string beginning_of_stems(std::string_view beginning);

  const std::set<std::string, std::less<>>& stop_words() const;

  // Common endings that stem() takes off, spelt as split() spells words.
  const std::vector<std::string>& endings() const;

  Folding folding() const;

  // Roughly. It grows with the words that have been analysed.
  size_t memory_used() const;

 private:
  class Pipeline;

  AnalyzerSpec spec_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace winnow
