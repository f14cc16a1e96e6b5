// What analysis produces. "Wi-Fi for C++" gives these, where ^ is the mark of a stop word:
//
//   position  0     1   2     3
//   Word      wi    fi  ^for  c
//   others    wifi            c++
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace winnow {

// The first three take a position, and the others overlap them. The first two make a text's length.
enum class Role : uint8_t {
  Word,       // or a part of a joined word
  Character,  // of a script that puts no spaces between words
  Fragment,   // a further part of a word such as 128GB, which is one word long
  Form,       // another term for the same word, from a dictionary or for want of accents
  Whole,      // `width` parts or characters as one word
  Signed,     // the word with the signs that follow it
  Pair,       // the character with the next one
};

// What holds a part to the one before: a hyphen is loose, and an underscore or a dot tight.
enum class Bond : uint8_t { None, Loose, Tight };

// A stop word is stored under a term that nothing else can have, so that "cans" stays apart from
// "can".
inline constexpr char kStopMark = '\x01';

inline bool is_stop_term(std::string_view term) { return term.starts_with(kStopMark); }
inline std::string stop_term(std::string_view word) { return kStopMark + std::string(word); }

// An entry in a list of positions has, above its position, how many further ones its token covers.
inline constexpr int kPositionBits = 29;
inline constexpr uint32_t kMaxStoredWidth = 1 << (32 - kPositionBits);

constexpr uint32_t first_position(uint32_t entry) { return entry % (1U << kPositionBits); }
constexpr uint32_t last_position(uint32_t entry) {
  return first_position(entry) + (entry >> kPositionBits);
}

struct Token {
  // A dictionary may read a word in several ways. Each further bit is a set of a compound's parts.
  static constexpr uint8_t kAlone = 1;

  std::string_view term;  // never empty; valid only as long as whoever made the token says
  uint32_t position;      // never decreases
  uint32_t begin;         // the bytes of the analysed text that the token came from
  uint32_t end;
  Role role = Role::Word;
  Bond bond = Bond::None;
  uint8_t width = 1;
  uint8_t readings = kAlone;

  bool overlaps() const { return role > Role::Fragment; }
  bool adds_to_length() const { return role < Role::Fragment && term[0] != kStopMark; }

  uint32_t position_entry() const {
    return position | (std::min<uint32_t>(width, kMaxStoredWidth) - 1) << kPositionBits;
  }
};

}  // namespace winnow
