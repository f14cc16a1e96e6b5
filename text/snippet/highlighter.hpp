// Finds the places in a text that a query matches.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer.hpp"
#include "text/query/matcher.hpp"

namespace winnow {

struct Highlight {
  uint32_t begin;  // in bytes
  uint32_t end;
  uint32_t word;  // which of the query's words or phrases it is, numbered from 0
};

class Highlighter {
 public:
  // For the text in one of the query's fields. The query and the analyzer must outlive this.
  Highlighter(const Query& query, uint16_t field, Analyzer& analyzer);

  uint32_t word_count() const { return word_count_; }

  // Appends, in no order, whatever matches a word that the query does not exclude. The words of a
  // phrase count only where they form it.
  void find(std::string_view text, std::vector<Highlight>& highlights);

 private:
  struct Leaf {
    const Query* query;
    uint32_t word;
  };
  struct Place {
    uint32_t position;
    uint32_t begin;
    uint32_t end;
  };

  void add_leaves(const Query& node, bool is_excluded, bool starts_word);
  void analyze(std::string_view text);
  std::vector<uint32_t> matching_tokens(const Query& leaf);
  std::vector<uint32_t> phrase_tokens(const Query& leaf) const;

  uint16_t field_;
  Analyzer& analyzer_;
  Matcher matcher_;
  std::vector<Leaf> leaves_;
  uint32_t word_count_ = 0;

  std::vector<Place> places_;  // by token
  AnalyzedText tokens_;        // where a term's "positions" are indexes into places_
};

}  // namespace winnow
