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
  explicit LevenshteinAutomaton(const Query& leaf)
      : distance_(std::min(leaf.distance, kMaxEditDistance)),
        is_prefix_(leaf.is_prefix),
        trusts_first_letter_(leaf.trusts_first_letter && !leaf.text.empty()),
        word_(decode_utf8(leaf.text)),
        length_(word_.size()),
        shortest_(leaf.stem_letters > 0 ? std::min<size_t>(leaf.stem_letters, length_) : length_),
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
    states_[0].as_prefix = is_prefix_ ? fewest_edits(0, length_) : kTooMany;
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
    if (depth == 0 && trusts_first_letter_ && character != word_[distance_]) charge_an_edit(to);
    to.as_prefix =
        is_prefix_ ? std::min(from.as_prefix, fewest_edits(depth + 1, length_)) : kTooMany;
    return to.within[distance_] != 0 || to.as_prefix != kTooMany;
  }

  std::optional<uint32_t> accepts(size_t depth) const override {
    const uint32_t edits = std::min(states_[depth].as_prefix, fewest_edits(depth, shortest_));
    return edits != kTooMany ? std::optional(edits) : std::nullopt;
  }

  // With no edit to spare, only a character that matches or completes a swap can follow.
  std::optional<char32_t> next_step(size_t depth, char32_t first) const override {
    const State& state = states_[depth];
    if (depth == 0 && trusts_first_letter_ && distance_ == 1) {
      return first <= word_[1] ? std::optional(word_[1]) : std::nullopt;
    }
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

  // Once a prefix has matched as well as it can, anything may follow. With no edit to spare and no
  // swap under way, only the rest of the word can.
  bool has_tails(size_t depth) const override {
    const State& state = states_[depth];
    if (state.as_prefix != kTooMany) {
      return state.as_prefix == 0 || state.within[state.as_prefix - 1] == 0;
    }
    return distance_ == 0 || (state.within[distance_ - 1] | state.half_swapped[distance_]) == 0;
  }

  std::optional<Tail> first_tail(size_t depth, std::string_view from) const override {
    if (states_[depth].as_prefix != kTooMany) return Tail{from, states_[depth].as_prefix};
    const char* best = nullptr;
    size_t best_size = 0;
    for (Cells cells = states_[depth].within[distance_]; cells != 0; cells &= cells - 1) {
      const size_t start = starts_[depth + std::countr_zero(cells) - distance_];
      const std::string_view tail = first_tail_at(start, from);
      if (tail.data() != nullptr && (best == nullptr || is_before(tail, {best, best_size}))) {
        best = tail.data();
        best_size = tail.size();
      }
    }
    if (best == nullptr) return std::nullopt;
    return Tail{{best, best_size}, distance_};
  }

 private:
  // At a depth, bit i stands for the word's first depth + i - distance characters.
  using Cells = uint32_t;

  // By number of edits.
  struct State {
    std::array<Cells, kMaxEditDistance + 1> within;        // of what was read
    std::array<Cells, kMaxEditDistance + 1> half_swapped;  // if the next character completes a swap
    uint32_t as_prefix;  // the fewest that make a beginning of what was read the whole word
  };

  static constexpr uint32_t kTooMany = UINT32_MAX;

  // To make what was read a beginning of the word, of `letters` characters or more.
  uint32_t fewest_edits(size_t depth, size_t letters) const {
    const size_t cell = letters + distance_ - std::min(depth, letters + distance_);
    for (uint32_t edits = 0; cell <= size_t{2} * distance_ && edits <= distance_; ++edits) {
      if (states_[depth].within[edits] >> cell != 0) return edits;
    }
    return kTooMany;
  }

  void charge_an_edit(State& state) const {
    for (uint32_t edits = distance_; edits > 0; --edits) {
      state.within[edits] = state.within[edits - 1];
      state.half_swapped[edits] = state.half_swapped[edits - 1];
    }
  }

  // The first string from `from` on that goes on as the word does from the byte `start`. Its data
  // is null if there is none: copying an optional here took a tenth of a search's time.
  std::string_view first_tail_at(size_t start, std::string_view from) const {
    const std::string_view rest(text_.data() + start, text_.size() - start);
    const size_t least = std::max(starts_[shortest_], start) - start;
    const size_t same =
        std::mismatch(rest.begin(), rest.end(), from.begin(), from.end()).first - rest.begin();
    if (same == from.size()) return rest.substr(0, std::max(same, least));
    if (same == rest.size()) return is_prefix_ ? from : std::string_view();
    if (static_cast<uint8_t>(rest[same]) < static_cast<uint8_t>(from[same])) return {};
    return rest.substr(0, std::max(same + 1, least));
  }

  Cells cells_in_word(size_t depth) const {
    return (1U << std::min<size_t>(length_ + distance_ + 1 - depth, 2 * distance_ + 1)) - 1;
  }

  uint32_t distance_;
  bool is_prefix_;
  bool trusts_first_letter_;
  std::u32string word_;  // padded, so that word_[depth + i] is the character after those of bit i
  size_t length_;
  size_t shortest_;            // that the word may be cut down to
  std::vector<State> states_;  // none is deeper than the length plus the distance
  std::string text_;
  std::vector<size_t> starts_{0};  // of each character in the text, and its end
};

}  // namespace

std::unique_ptr<Automaton> make_levenshtein_automaton(const Query& leaf) {
  return std::make_unique<LevenshteinAutomaton>(leaf);
}

}  // namespace winnow
