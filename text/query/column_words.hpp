// What a run of typed words means in one column.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer.hpp"
#include "text/query/query.hpp"
#include "text/query/search_memory.hpp"
#include "text/query/typed_word.hpp"
#include "text/query/word_graph.hpp"

namespace winnow {

class ColumnWords {
 public:
  struct Word {
    uint32_t begin;  // in the typed text
    uint32_t end;
    Query query;
    bool is_optional = false;  // a stop word, unless it turns out to begin a longer word
  };

  ColumnWords(Analyzer& analyzer, uint16_t field, std::string_view text);

  // In order, without stop words unless they are all there is. A joined word is one.
  std::vector<Word> words(Tolerance tolerance);

  // The same for a search that any one satisfies, where each side of a hyphen is a word too.
  std::vector<Word> loose_words();

  // None if there are no words. Stop words count.
  std::optional<Query> phrase(uint32_t slop) const;

  // The same, where the last word may be unfinished.
  std::optional<Query> unfinished_phrase(uint32_t slop);

  // The words of words(), with up to `distance` other positions among them. See near_words.cpp.
  std::optional<Query> in_any_order(uint32_t distance) const;

  // For text without spaces: the joined word that it is, or else the phrase.
  std::optional<Query> as_one_word() const;

  bool has_only_stop_words() const;

  // Whether this is a script that puts no spaces between its words.
  bool has_unspaced_words() const;

  // Where a thesaurus has replaced several words at once.
  std::vector<std::string_view> thesaurus_phrases() const;

 private:
  Places places() const { return graph_.places(); }
  bool is_ngram() const { return analyzer_.spec().tokenizer == TokenizerKind::Ngram; }
  bool is_short_of_a_gram(std::string_view term) const;
  Query leaf(Query::Kind kind, std::string text) const;

  bool is_stop(Places word) const;
  std::vector<Places> sought_words(bool has_neighbours = false) const;
  Query exact(Places word) const;
  Query spelt_as(Places places, uint32_t slop) const;
  std::vector<Place> longest_grams() const;
  Query inside_grams(std::string_view term) const;
  Query unspaced_word(Places word) const;
  std::optional<Query> pair_before(Places word) const;
  std::vector<Query> pairs_beside(Places word) const;

  Query near_word(Places word, Tolerance tolerance);
  Query near_unspaced_word(Places word, Tolerance tolerance) const;
  Query near_parts(Places word, Tolerance tolerance);
  void add_near_forms(const Forms& forms, std::string_view typed, Tolerance tolerance,
                      std::vector<Query>& readings);
  const Place& typed_at(uint32_t begin) const;

  Analyzer& analyzer_;
  uint16_t field_;
  std::string_view text_;
  WordGraph graph_;
  WordGraph typed_{true};  // before stemming, where words need not be exact
  QueryMemory memory_;
};

}  // namespace winnow
