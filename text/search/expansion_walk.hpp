// Finds the terms of a dictionary that a Prefix, Fuzzy or Regex leaf stands for.
#pragma once

#include <string>

#include "columnar/interrupts.hpp"
#include "text/index/term_field.hpp"
#include "text/query/expansion.hpp"

namespace winnow {

// Calls visit(cursor, edits) on each, in byte order, until it returns false. After a term that it
// rejects, the automaton names the next string that it could accept, and the walk jumps there.
template <class Visit>
void for_each_expansion(TermField field, Expansion& expansion, Visit visit) {
  TermCursor terms = field.cursor();
  std::string target(expansion.first_candidate());
  for (bool found = terms.seek(target); found;) {
    check_interrupts();
    if (const std::optional<uint32_t> edits = expansion.match(terms.term())) {
      found = visit(terms, *edits) && terms.next();
    } else {
      found = expansion.next_candidate(terms.term(), target) && terms.advance(target);
    }
  }
}

}  // namespace winnow
