// A set of strings, read a character at a time, with a way back to any prefix of what was read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "text/query/query.hpp"

namespace winnow {

// A call names its state by `depth`: the number of characters, of those last read, that lead to it.
// There is no way back to a state that is deeper than a term can be long.
class Automaton {
 public:
  Automaton() = default;
  Automaton(const Automaton&) = delete;
  Automaton& operator=(const Automaton&) = delete;
  virtual ~Automaton() = default;

  // Makes the state at depth + 1. False if no string of the set begins that way.
  virtual bool step(size_t depth, char32_t character) = 0;

  // The number of edits, if the state's string is in the set.
  virtual std::optional<uint32_t> accepts(size_t depth) const = 0;

  // The smallest character from `first` on that step() may take.
  virtual std::optional<char32_t> next_step(size_t depth, char32_t first) const = 0;

  // About the most memory that it comes to hold.
  virtual size_t max_bytes() const = 0;

  // Whether the state has so little freedom left that it knows its few strings whole. The caller
  // can then ask for tails, and need take no further step.
  virtual bool has_tails(size_t /*depth*/) const { return false; }

  struct Tail {
    std::string_view text;  // what follows the state's own string
    uint32_t edits;
  };

  // The smallest that is at least `from`, in byte order.
  virtual std::optional<Tail> first_tail(size_t /*depth*/, std::string_view /*from*/) const {
    return std::nullopt;
  }

 protected:
  static constexpr char32_t kNoCharacter = ~char32_t{0};
};

inline constexpr uint32_t kMaxEditDistance = 4;

// The strings of a Fuzzy leaf. An edit inserts, deletes or replaces a character, or swaps two.
std::unique_ptr<Automaton> make_levenshtein_automaton(const Query& leaf);

// The strings that the pattern matches whole, whatever its case. Throws if it is invalid.
std::unique_ptr<Automaton> make_regex_automaton(std::string_view pattern);

}  // namespace winnow
