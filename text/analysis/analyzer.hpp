// Turns text into tokens: split, case-fold, dictionaries, unaccent, stop words, stem, n-grams.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer_spec.hpp"
#include "text/analysis/token_filter.hpp"

namespace winnow {

// A longer word is stored as its beginning and a hash of the whole, so it stays distinct.
inline constexpr size_t kMaxTermBytes = 255;

// Raise this whenever any text gives other tokens than before.
inline constexpr uint32_t kAnalyzerVersion = 1;

class Analyzer {
 public:
  explicit Analyzer(AnalyzerSpec spec, Lexicon lexicon = {});
  ~Analyzer();

  const AnalyzerSpec& spec() const { return spec_; }

  // Takes any bytes; what is not UTF-8 separates words. Memory is bounded whatever the length, and
  // only a cancel, a dictionary or `consume` throws. `consume` must not use this analyzer. The
  // number of tokens is the text's length for BM25.
  void analyze(std::string_view text, const TokenConsumer& consume);

  // The words before dictionaries, stop words and stemming: only split, folded and unaccented.
  void split(std::string_view text, const TokenConsumer& consume);

  // The text as one term, folded and unaccented but not split or stemmed. It may be empty.
  std::string verbatim_term(std::string_view text) const;

  // The term that analyze() made of `source`, as it would be if no term were shortened.
  std::string whole_term(std::string_view term, std::string_view source) const;

  // The term for a word that split() gave, had it been no stop word.
  std::string stem(std::string_view word);

  // Common endings that stem() takes off, spelt as split() spells words.
  const std::vector<std::string>& endings() const { return endings_; }

  // Roughly. It grows with the words that have been analysed.
  size_t memory_used() const;

 private:
  class Pipeline;

  AnalyzerSpec spec_;
  std::unique_ptr<Pipeline> pipeline_;
  std::vector<std::string> endings_;
};

}  // namespace winnow
