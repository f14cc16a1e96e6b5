#include "text/query/phrase.hpp"

#include <algorithm>
#include <array>

#include "columnar/error.hpp"
#include "columnar/interrupts.hpp"
#include "text/analysis/token.hpp"
#include "text/query/near.hpp"

namespace winnow {
namespace {

using Positions = std::span<const std::span<const uint32_t>>;
using Cursors = std::array<uint32_t, kMaxPhraseTerms>;

constexpr size_t kStartsBetweenChecks = 1024;

enum class Outcome : uint8_t { Found, NotHere, Exhausted };

// Takes the earliest position that each term may have. No other choice leaves more room for the
// terms after it, and a later start never needs an earlier position, so cursors only go forward.
inline Outcome follow(uint32_t start, Positions positions, std::span<const PhraseTerm> terms,
                      uint32_t slop, Cursors& cursors) {
  uint64_t slack = 0;
  uint32_t previous = start;
  for (size_t i = 1; i < terms.size(); ++i) {
    const std::span<const uint32_t> list = positions[i];
    const uint32_t distance = terms[i].offset - terms[i - 1].offset;
    const uint64_t exact =
        distance == 0 ? first_position(previous) : uint64_t{last_position(previous)} + distance;
    uint32_t cursor = cursors[i];
    while (cursor < list.size() && first_position(list[cursor]) < exact) ++cursor;
    if (cursor == list.size()) return Outcome::Exhausted;
    cursors[i] = cursor;
    previous = list[cursor];
    slack += first_position(previous) - exact;
    if (slack > slop) return Outcome::NotHere;
  }
  return Outcome::Found;
}

// Calls `found` with the cursors of each occurrence, until it returns false.
template <class Found>
void find_phrases(Positions positions, std::span<const PhraseTerm> terms, uint32_t slop,
                  Found found) {
  if (terms.size() > kMaxPhraseTerms) throw Error(Error::Kind::Internal, "phrase is too long");
  if (terms[0].word_length > 0) return find_near(positions, terms, slop, std::ref(found));
  Cursors cursors;
  std::fill_n(cursors.begin(), terms.size(), 0);
  const std::span<const uint32_t> starts = positions[0];
  for (uint32_t i = 0; i < starts.size(); ++i) {
    if ((i + 1) % kStartsBetweenChecks == 0) check_interrupts();
    if (i > 0 && starts[i] == starts[i - 1]) continue;
    const Outcome outcome = follow(starts[i], positions, terms, slop, cursors);
    if (outcome == Outcome::Exhausted) return;
    cursors[0] = i;
    if (outcome == Outcome::Found &&
        !found(std::span<const uint32_t>(cursors.data(), terms.size())))
      return;
  }
}

}  // namespace

uint32_t phrase_frequency(Positions positions, std::span<const PhraseTerm> terms, uint32_t slop) {
  size_t limit = positions[0].size();
  for (const std::span<const uint32_t> list : positions) limit = std::min(limit, list.size());
  uint32_t frequency = 0;
  find_phrases(positions, terms, slop, [&](auto /*indexes*/) { return ++frequency < limit; });
  return frequency;
}

bool has_phrase(Positions positions, std::span<const PhraseTerm> terms, uint32_t slop) {
  bool found = false;
  find_phrases(positions, terms, slop, [&](auto /*indexes*/) {
    found = true;
    return false;
  });
  return found;
}

void for_each_phrase(Positions positions, std::span<const PhraseTerm> terms, uint32_t slop,
                     const std::function<void(std::span<const uint32_t>)>& visit) {
  find_phrases(positions, terms, slop, [&](std::span<const uint32_t> indexes) {
    visit(indexes);
    return true;
  });
}

}  // namespace winnow
