// The automaton of a fuzzy word, simulated on bits as Wu and Manber do, within the diagonal band
// that the distance allows.
#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <vector>

#include "text/analysis/utf8.hpp"
#include "text/query/automaton.hpp"

namespace winnow {
namespace {

// The first bytes nearly always differ, so this beats a call of memcmp.
inline bool is_before(std::string_view a, std::string_view b) {
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  return in_b != b.end() &&
         (in_a == a.end() || static_cast<uint8_t>(*in_a) < static_cast<uint8_t>(*in_b));
}

class LevenshteinAutomaton final : public Automaton {
 public:
  LevenshteinAutomaton(std::string_view word, uint32_t distance)
      : distance_(std::min(distance, kMaxEditDistance)),
        word_(decode_utf8(word)),
        length_(word_.size()),
        states_(length_ + distance_ + 2) {
    for (const char32_t character : word_) {
      append_character(text_, character);
      starts_.push_back(text_.size());
    }
    word_.insert(0, distance_, kNoCharacter);
    word_.append(2 * distance_ + 1, kNoCharacter);
    for (uint32_t edits = 0; edits <= distance_; ++edits) {
      states_[0].within[edits] = (((2U << edits) - 1) << distance_) & cells_in_word(0);
    }
  }

  bool step(size_t depth, char32_t character) override {
    Cells matches = 0;
    for (uint32_t cell = 0; cell <= 2 * distance_; ++cell) {
      matches |= static_cast<Cells>(word_[depth + cell] == character) << cell;
    }
    const State& from = states_[depth];
    State& to = states_[depth + 1];
    const Cells in_word = cells_in_word(depth + 1);
    to.within[0] = from.within[0] & matches;
    for (uint32_t edits = 1; edits <= distance_; ++edits) {
      const Cells replaced = from.within[edits - 1];
      const Cells inserted = replaced >> 1;
      const Cells deleted = to.within[edits - 1] << 1;
      const Cells swapped = from.half_swapped[edits] & (matches << 1);
      to.within[edits] =
          ((from.within[edits] & matches) | replaced | inserted | deleted | swapped) & in_word;
      to.half_swapped[edits] = replaced & (matches >> 1);
    }
    return to.within[distance_] != 0;
  }

  std::optional<uint32_t> accepts(size_t depth) const override {
    const size_t cell = length_ + distance_ - depth;
    for (uint32_t edits = 0; cell <= size_t{2} * distance_ && edits <= distance_; ++edits) {
      if (((states_[depth].within[edits] >> cell) & 1) != 0) return edits;
    }
    return std::nullopt;
  }

  // With no edit to spare, only a character that matches or completes a swap can follow.
  std::optional<char32_t> next_step(size_t depth, char32_t first) const override {
    const State& state = states_[depth];
    if (distance_ > 0 && state.within[distance_ - 1] != 0) return first;
    char32_t best = kNoCharacter;
    Cells cells = state.within[distance_] | (state.half_swapped[distance_] >> 1);
    for (; cells != 0; cells &= cells - 1) {
      const char32_t character = word_[depth + std::countr_zero(cells)];
      if (character >= first) best = std::min(best, character);
    }
    return best == kNoCharacter ? std::nullopt : std::optional(best);
  }

  size_t max_bytes() const override { return sizeof *this + 2 * states_.size() * sizeof(State); }

  // With no edit to spare and no swap under way, only the rest of the word can follow.
  bool has_tails(size_t depth) const override {
    const State& state = states_[depth];
    return distance_ == 0 || (state.within[distance_ - 1] | state.half_swapped[distance_]) == 0;
  }

  std::optional<Tail> first_tail(size_t depth, std::string_view from) const override {
    std::optional<Tail> best;
    for (Cells cells = states_[depth].within[distance_]; cells != 0; cells &= cells - 1) {
      const size_t start = starts_[depth + std::countr_zero(cells) - distance_];
      const std::string_view tail(text_.data() + start, text_.size() - start);
      if (!is_before(tail, from) && (!best || is_before(tail, best->text))) {
        best = {tail, distance_};
      }
    }
    return best;
  }

 private:
  // At a depth, bit i stands for the word's first depth + i - distance characters.
  using Cells = uint32_t;

  // By number of edits.
  struct State {
    std::array<Cells, kMaxEditDistance + 1> within;        // of what was read
    std::array<Cells, kMaxEditDistance + 1> half_swapped;  // if the next character completes a swap
  };

  Cells cells_in_word(size_t depth) const {
    return (1U << std::min<size_t>(length_ + distance_ + 1 - depth, 2 * distance_ + 1)) - 1;
  }

  uint32_t distance_;
  std::u32string word_;  // padded, so that word_[depth + i] is the character after those of bit i
  size_t length_;
  std::vector<State> states_;  // none is deeper than the length plus the distance
  std::string text_;
  std::vector<size_t> starts_{0};  // of each character in the text, and its end
};

}  // namespace

std::unique_ptr<Automaton> make_levenshtein_automaton(std::string_view word, uint32_t distance) {
  return std::make_unique<LevenshteinAutomaton>(word, distance);
}

}  // namespace winnow
