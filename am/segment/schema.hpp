// What a segment stores for each column of its index. Like all of am/segment/, this is portable
// code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace winnow {

// The index column's position, from 0.
using FieldId = uint16_t;

// The values are stored.
enum class FieldKind : uint8_t {
  Text = 0,        // terms with frequencies, lengths and optional positions
  Integer = 1,     // a column of order-preserving integers
  Keyword = 2,     // one byte string a row: terms, and a column of their ordinals in byte order
  KeywordSet = 3,  // any number of byte strings a row: terms only
};

// How a kind is read, built and merged (field.hpp). Each is defined in its own file in fields/.
struct FieldMethods;
extern const FieldMethods kTextMethods, kIntegerMethods, kKeywordMethods, kKeywordSetMethods;

// What the rest of the code asks about a field, in place of its kind.
struct FieldTraits {
  // The column holds the values themselves.
  constexpr bool has_integers() const { return has_column && !has_terms; }
  // The column holds ranks in the dictionary, which compare only within a segment.
  constexpr bool has_ordinals() const { return has_column && has_terms; }
  // A row has any number of values.
  constexpr bool is_set() const { return has_terms && !has_column && !is_searched; }

  const FieldMethods* methods;
  bool has_column = false;   // one value a row, to return, sort by or group by
  bool has_terms = false;    // a dictionary and postings
  bool is_searched = false;  // the terms are an analyzer's tokens, and can be scored
};

// In the order of FieldKind.
inline constexpr std::array kFieldKinds{
    FieldTraits{.methods = &kTextMethods, .has_terms = true, .is_searched = true},
    FieldTraits{.methods = &kIntegerMethods, .has_column = true},
    FieldTraits{.methods = &kKeywordMethods, .has_column = true, .has_terms = true},
    FieldTraits{.methods = &kKeywordSetMethods, .has_terms = true},
};

constexpr const FieldTraits& traits_of(FieldKind kind) {
  return kFieldKinds[static_cast<size_t>(kind)];
}

struct FieldSpec {
  FieldKind kind;
  bool positions = false;

  bool operator==(const FieldSpec&) const = default;
};

using Schema = std::vector<FieldSpec>;

}  // namespace winnow
