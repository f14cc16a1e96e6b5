#include "text/search/expansion_walk.hpp"

#include "text/index/block_cursor.hpp"

namespace winnow {

std::optional<uint32_t> ShortenedTerms::match(const TermCursor& term) {
  edits_.resize(field_.term_count(), kUnknown);
  const uint8_t& edits = edits_.at(static_cast<uint32_t>(term.id()));
  BlockCursor docs(field_, term.entry());
  AnalyzedText row;
  for (DocId doc = 0; edits == kUnknown && (doc = docs.next_doc(doc)) != kNoDoc; ++doc) {
    check_interrupts();
    if (field_.analyze_row(doc, row)) learn(row);
  }
  return edits < kRejected ? std::optional<uint32_t>(edits) : std::nullopt;
}

void ShortenedTerms::learn(const AnalyzedText& row) {
  TermCursor terms = field_.cursor();
  for (uint32_t index = 0; index < row.term_count(); ++index) {
    check_interrupts();
    const std::string_view term = row.term_at(index);
    if (!expansion_.needs_row(term) || !terms.seek(term) || terms.term() != term) continue;
    uint8_t& edits = edits_.at(static_cast<uint32_t>(terms.id()));
    if (edits == kUnknown) edits = expansion_.match(row, index).value_or(kRejected);
  }
}

}  // namespace winnow
