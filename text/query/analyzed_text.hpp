// One value's terms and where they occur: an inverted index of a single row.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/token.hpp"

namespace winnow {

class Analyzer;

// Starts empty, which also stands for NULL. Reusing one for many rows reuses its memory.
class AnalyzedText {
 public:
  // The analyzer must outlive the use of the result.
  void assign(Analyzer& analyzer, std::string_view text);

  // The same by hand: clear(), any number of add(), finish(). `analyzer` made the tokens of `text`.
  void clear();
  void add(std::span<const Token> tokens, const Analyzer* analyzer = nullptr,
           std::string_view text = {});
  void finish();

  // Frees what a long text took. A statement has one of these for each search in it.
  void release_if_large();

  // For BM25: without stop words and overlapping tokens.
  uint32_t length() const { return length_; }

  // Sorted, with one Token::position_entry() a token, so its size is the term's frequency. Empty if
  // it is absent.
  std::span<const uint32_t> positions(std::string_view term) const;

  // The distinct terms, in order of first appearance.
  uint32_t term_count() const { return static_cast<uint32_t>(terms_.size()); }
  std::string_view term_at(uint32_t index) const {
    return {bytes_.data() + terms_[index].offset, terms_[index].size};
  }
  std::span<const uint32_t> positions_at(uint32_t index) const {
    return {positions_.data() + terms_[index].first_position, terms_[index].frequency};
  }

  // The term as it was before it was shortened. For one that has a kept_beginning().
  std::string whole_term_at(uint32_t index) const;

 private:
  struct Term {
    size_t offset;
    uint32_t size;
    uint32_t source_size;  // if it is shortened, of the text that it came from, which follows it
    uint32_t frequency;
    uint32_t first_position;
  };
  struct Occurrence {
    uint32_t term;
    uint32_t position;
  };

  size_t find_slot(std::string_view term) const;
  void grow_slots();

  const Analyzer* analyzer_ = nullptr;
  uint32_t length_ = 0;
  std::string bytes_;
  std::vector<Term> terms_;
  std::vector<uint32_t> slots_;  // open addressing: an index into terms_ plus one, or 0
  std::vector<Occurrence> occurrences_;
  std::vector<uint32_t> positions_;
};

}  // namespace winnow
