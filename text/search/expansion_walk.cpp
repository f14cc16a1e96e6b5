#include "text/search/expansion_walk.hpp"

#include "text/index/block_cursor.hpp"

namespace winnow {

// An index's function may fail where it finds no names through the searcher's search_path. If it
// did so only at a long term, the error would tell that a hidden row has one that fits the pattern.
// So it is first tried on a row that has nothing to do with the pattern.
ShortenedTerms::ShortenedTerms(TermField field, Expansion& expansion)
    : field_(field), expansion_(expansion) {
  if (!expansion.is_regex() || !field.computes_hidden_texts()) return;
  AnalyzedText row;
  for (DocId doc = 0; doc < field.top().doc_count && !field.analyze_row(doc, row); ++doc) {
    check_interrupts();
  }
}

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
