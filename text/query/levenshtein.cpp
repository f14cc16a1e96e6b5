// The automaton of a fuzzy word. A state is the diagonal band of one row of the edit-distance
// table.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "text/analysis/utf8.hpp"
#include "text/query/automaton.hpp"

namespace winnow {
namespace {

class LevenshteinAutomaton final : public Automaton {
 public:
  LevenshteinAutomaton(std::string_view word, uint32_t distance)
      : word_(decode_utf8(word)),
        distance_(static_cast<int>(std::min(distance, kMaxEditDistance))),
        rows_(word_.size() + distance_ + 2) {
    rows_[0].edits.fill(kTooFar);
    for (int length = 0; length <= std::min(distance_, word_length()); ++length) {
      rows_[0].edits[length + distance_] = static_cast<uint8_t>(length);
    }
  }

  bool step(size_t depth, char32_t character) override {
    const Row& above = rows_[depth];
    Row& row = rows_[depth + 1];
    row.character = character;
    row.fewest = kTooFar;
    row.edits.fill(kTooFar);
    const int shift = static_cast<int>(depth) + 1 - distance_;
    const int last = std::min(2 * distance_, word_length() - shift);
    for (int cell = std::max(0, -shift); cell <= last; ++cell) {
      const int length = cell + shift;
      int edits = above.edits[cell + 1] + 1;
      if (cell > 0) edits = std::min(edits, row.edits[cell - 1] + 1);
      if (length > 0) {
        edits = std::min(edits, above.edits[cell] + (word_[length - 1] == character ? 0 : 1));
      }
      if (length > 1 && depth > 0 && word_[length - 2] == character &&
          word_[length - 1] == above.character) {
        edits = std::min(edits, rows_[depth - 1].edits[cell] + 1);
      }
      row.edits[cell] = static_cast<uint8_t>(std::min<int>(edits, kTooFar));
      row.fewest = std::min(row.fewest, row.edits[cell]);
    }
    return row.fewest <= distance_;
  }

  std::optional<uint32_t> accepts(size_t depth) const override {
    const int cell = word_length() - static_cast<int>(depth) + distance_;
    if (cell < 0 || cell > 2 * distance_ || rows_[depth].edits[cell] > distance_) return {};
    return rows_[depth].edits[cell];
  }

  // With no edit to spare, only a nearby character of the word can follow.
  std::optional<char32_t> next_step(size_t depth, char32_t first) override {
    if (rows_[depth].fewest < distance_) return first;
    std::optional<char32_t> best;
    const int end = std::min(static_cast<int>(depth) + distance_ + 1, word_length());
    for (int i = std::max(static_cast<int>(depth) - distance_ - 1, 0); i < end; ++i) {
      const char32_t character = word_[i];
      if (character < first || (best && character >= *best)) continue;
      if (step(depth, character)) best = character;
    }
    return best;
  }

 private:
  static constexpr uint8_t kTooFar = kMaxEditDistance + 1;

  // At a depth, cell i holds the edits to the word's first depth + i - distance characters.
  struct Row {
    std::array<uint8_t, 2 * kMaxEditDistance + 2> edits;
    uint8_t fewest;
    char32_t character;  // the one that led here
  };

  int word_length() const { return static_cast<int>(word_.size()); }

  std::u32string word_;
  int distance_;
  std::vector<Row> rows_;  // no state is deeper than the word's length plus the distance
};

}  // namespace

std::unique_ptr<Automaton> make_levenshtein_automaton(std::string_view word, uint32_t distance) {
  return std::make_unique<LevenshteinAutomaton>(word, distance);
}

}  // namespace winnow
