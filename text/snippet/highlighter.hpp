// Finds the places in a text that made its row match a query.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "text/analysis/analyzer.hpp"
#include "text/query/matcher.hpp"

namespace winnow {

struct Highlight {
  uint32_t begin;  // in bytes
  uint32_t end;
  uint32_t word;  // which of the query's words or phrases it is, numbered from 0
};

// What a search saw of the row.
struct SearchedRow {
  // Analyses one of the query's fields, which is asked only where the answer depends on it.
  std::function<void(uint16_t, AnalyzedText&)> analyze;

  // False where the text is just a part of its field, as in `subject || body`.
  bool is_whole_field = true;
};

class Highlighter {
 public:
  // For the text in one of the query's fields. The query and the analyzer must outlive this.
  Highlighter(const Query& query, uint16_t field, Analyzer& analyzer);

  uint32_t word_count() const { return word_count_; }

  // Appends, in no order, the words of those parts of the query that hold. The words of a phrase
  // count only where they form it, and a word with a typo only for want of a better one.
  //
  // Without `row`, other columns may have what the text lacks. So if the text alone does not match,
  // it gives every word that the query does not exclude.
  void find(std::string_view text, std::vector<Highlight>& highlights,
            const SearchedRow* row = nullptr);

 private:
  struct Place {
    uint32_t position;
    uint32_t begin;
    uint32_t end;
  };
  struct Mark {
    uint32_t token;
    uint32_t word;
  };

  void number_words(const Query& node, bool is_excluded, bool is_form);
  void analyze(std::string_view text);
  bool mark(const Query& node, bool is_wanted, bool is_asked);
  bool mark_leaf(const Query& leaf, bool is_wanted, bool is_asked);
  bool mark_forms(const Query& node, bool is_wanted, bool is_asked);
  bool mark_members(const Query& node, bool is_wanted, bool is_asked);
  void unmark_from(size_t first);
  std::vector<uint32_t> matching_tokens(const Query& leaf);
  void add_phrase_tokens(const Query& leaf, std::span<const std::span<const uint32_t>> tokens,
                         std::vector<bool>& is_found, std::vector<uint32_t>& found) const;

  const Query& query_;
  uint16_t field_;
  Analyzer& analyzer_;
  Matcher matcher_;
  std::unordered_map<const Query*, uint32_t> words_;  // of the leaves that may be marked
  uint32_t word_count_ = 0;

  // About the row at hand.
  std::vector<Place> places_;  // by token
  AnalyzedText tokens_;        // where a term's "positions" are indexes into places_
  const SearchedRow* row_ = nullptr;
  std::vector<AnalyzedText> fields_;
  std::vector<bool> is_analyzed_;
  bool keeps_all_ = false;
  std::vector<Mark> marks_;
  std::vector<bool> is_marked_;  // by token
};

}  // namespace winnow
