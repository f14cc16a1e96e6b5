// The parts of analysis that the server supplies: stemmers, stop words and dictionaries.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/token.hpp"

namespace winnow {

// Takes a text's tokens a batch at a time. A batch and its terms last until the call returns.
using TokenConsumer = std::function<void(std::span<const Token>)>;

class Stemmer {
 public:
  Stemmer() = default;
  Stemmer(const Stemmer&) = delete;
  Stemmer& operator=(const Stemmer&) = delete;
  virtual ~Stemmer() = default;

  // Replaces a case-folded word with its stem, which must depend on nothing but the word.
  virtual void stem(std::string& word) = 0;
};

// Replaces words in lower case, or runs of them, with others. A stop word gets its mark.
class TokenFilter {
 public:
  TokenFilter() = default;
  TokenFilter(const TokenFilter&) = delete;
  TokenFilter& operator=(const TokenFilter&) = delete;
  virtual ~TokenFilter() = default;

  // For each text: start(), any number of push(), finish(). Words may be held back until finish(),
  // and are handed on no more than 128 at a time.
  virtual void start() = 0;
  virtual void push(std::span<const Token> words, const TokenConsumer& consume) = 0;
  virtual void finish(const TokenConsumer& consume) = 0;
};

// What the names in an AnalyzerSpec stand for. Any part may be absent.
struct Lexicon {
  std::unique_ptr<Stemmer> stemmer;
  std::unique_ptr<Stemmer> english_stemmer;  // for ASCII words in a language of another script
  std::vector<std::string> language_stopwords;
  std::unique_ptr<TokenFilter> dictionaries;
};

}  // namespace winnow
