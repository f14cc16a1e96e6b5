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

namespace winnow {

// How far a stored term may be from a typed word.
struct Tolerance {
  uint32_t edits = 0;
  bool edits_by_length = false;  // instead: one from four letters, and two from eight
  bool last_is_prefix = false;
};

class ColumnWords {
 public:
  struct Word {
    uint32_t begin;  // in the typed text
    uint32_t end;
    Query query;
    bool is_optional = false;  // a stop word, unless it turns out to begin a longer word
  };

  ColumnWords(Analyzer& analyzer, uint16_t field, std::string_view text);

  // In order, without stop words.
  std::vector<Word> words(Tolerance tolerance);

  // None if there are no words.
  std::optional<Query> phrase(uint32_t slop) const;

  // Whether this is a script that puts no spaces between its words.
  bool has_unspaced_words() const;

 private:
  // The terms at one place in the text: several only where a dictionary gives a word several forms.
  struct Place {
    uint32_t position;
    uint32_t begin;
    uint32_t end;
    std::vector<std::string> terms;
  };

  void add_places(std::span<const Token> tokens, bool merge, std::vector<Place>& places);

  bool is_ngram() const { return analyzer_.spec().tokenizer == TokenizerKind::Ngram; }
  Query leaf(Query::Kind kind, std::string text) const;
  Query exact(const Place& place) const;
  std::vector<Query> near_forms(const Place& place, std::string_view typed, Tolerance tolerance);
  void add_completions(std::string_view typed, std::vector<Query>& forms);

  Analyzer& analyzer_;
  uint16_t field_;
  std::string_view text_;
  std::vector<Place> places_;
  QueryMemory memory_;
};

}  // namespace winnow
