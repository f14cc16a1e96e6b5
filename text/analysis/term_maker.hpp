// Turns one word into its terms: fold, elision, stop word, joiners, stem, unaccent.
#pragma once

#include <bitset>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "text/analysis/analyzer_spec.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/token_filter.hpp"
#include "text/analysis/word_forms.hpp"

namespace winnow {

class TermMaker {
 public:
  // Follows each of a word's terms, if it has several.
  static constexpr char kSeparator = '\0';
  static bool are_several(std::string_view terms) { return terms.ends_with(kSeparator); }

  // One of those may stand for a beginning_term() of the word, which is too long to remember.
  static bool is_beginning(std::string_view term) { return term.starts_with(kBeginningMark); }
  std::string beginning_for(std::string_view term, std::string_view word) const;

  // Takes the lexicon's stemmers and stop words. The spec must outlive this.
  TermMaker(const AnalyzerSpec& spec, Lexicon& lexicon);

  // Sets `terms`, perhaps to nothing. False if the word was too long to be a term.
  bool make(std::string_view word, std::string& terms);

  // The word as far as it is made before stemming, whether it is a stop word or not.
  void spell(std::string_view word, std::string& spelling) const;

  // Takes such a spelling. Keeps it as it is if the stem would be no term.
  void stem(std::string& word);

  bool is_stop_word(std::string_view word) const;
  bool may_begin_stop_word(std::string_view prefix) const;

  bool stores_beginnings() const {
    return !spec_.is_first_version() && spec_.tokenizer != TokenizerKind::Ngram;
  }

  const AnalyzerSpec& spec() const { return spec_; }
  const std::set<std::string, std::less<>>& stop_words() const { return stopwords_; }
  const std::vector<std::string>& endings() const { return endings_; }
  const ApostropheRules& apostrophes() const { return apostrophes_; }
  Folding folding() const { return folding_; }
  size_t memory_used() const;

 private:
  static constexpr char kBeginningMark = '\x02';  // the size of the beginning follows it
  static constexpr size_t kOutlines = 8192;

  bool make_as_written(std::string_view word, std::string& terms);
  void make_stems(std::string& terms);
  static size_t outline_of(std::string_view word);
  bool is_listed(const std::string& word) const;
  bool is_stop(const std::string& word) const;
  void join(std::string& word) const;
  void make_unaccented(std::string& terms);

  const AnalyzerSpec& spec_;
  Folding folding_;
  ApostropheRules apostrophes_;
  std::unique_ptr<Stemmer> stemmer_;
  std::unique_ptr<Stemmer> english_stemmer_;
  std::set<std::string, std::less<>> stopwords_;
  std::bitset<kOutlines> stopword_outlines_;  // by size and ends, which rules out most words
  size_t longest_stopword_ = 0;
  std::vector<std::string> endings_;
  std::vector<std::pair<std::string, std::string>> accented_endings_;  // without and with
  std::string unstemmed_;
  std::string spelling_;
};

}  // namespace winnow
