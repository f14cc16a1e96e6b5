// Finds the terms of a dictionary that a Prefix, Fuzzy or Regex leaf stands for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "columnar/interrupts.hpp"
#include "text/index/term_field.hpp"
#include "text/query/expansion.hpp"

namespace winnow {

// Matches the shortened terms that an expansion needs a row for. Any row that has the term will do,
// and if the search sees none, the answer makes no difference.
class ShortenedTerms {
 public:
  ShortenedTerms(TermField field, Expansion& expansion);

  std::optional<uint32_t> match(const TermCursor& term);

 private:
  static constexpr uint8_t kUnknown = 0xFF;
  static constexpr uint8_t kRejected = 0xFE;

  void learn(const AnalyzedText& row);

  TermField field_;
  Expansion& expansion_;
  std::vector<uint8_t> edits_;  // by TermId, so that a row with many such terms is read once
};

// Calls visit(cursor, edits) on each, in byte order, until it returns false. After a term that it
// rejects, the automaton names the next string that it could accept, and the walk jumps there.
template <class Visit>
void for_each_expansion(TermField field, Expansion& expansion, Visit visit) {
  TermCursor terms = field.cursor();
  ShortenedTerms shortened(field, expansion);
  std::string target(expansion.first_candidate());
  for (bool found = terms.seek(target); found;) {
    check_interrupts();
    const std::optional<uint32_t> edits =
        expansion.needs_row(terms.term()) ? shortened.match(terms) : expansion.match(terms.term());
    if (edits) {
      found = visit(terms, *edits) && terms.next();
    } else {
      found = expansion.next_candidate(terms.term(), target) && terms.advance(target);
    }
  }
}

}  // namespace winnow
