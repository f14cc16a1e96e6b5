#include "am/segment/word_counts.hpp"

#include "columnar/doc_set_algebra.hpp"
#include "columnar/window_set.hpp"
#include "text/index/norm.hpp"

namespace winnow {
namespace {

// By norm, the length in the low bits and whether there is a token above them. A window's lengths
// stay below that, so one addition counts both.
constexpr int kLengthBits = 48;
constexpr auto kLengthAndPresence = [] {
  std::array<uint64_t, 256> table{};
  for (size_t norm = 1; norm < table.size(); ++norm) {
    table[norm] = (uint64_t{1} << kLengthBits) + length_of_norm(static_cast<uint8_t>(norm));
  }
  return table;
}();

void add_lengths(const TermField& field, std::span<const Window> windows, FieldStatistics& totals) {
  PagedArrayReader norms = field.norms();
  std::vector<DocId> docs(kWindowDocs);  // listing them first spares a branch for each bit
  for (const Window& window : windows) {
    check_interrupts();
    uint64_t sum = 0;
    for (const DocId doc : std::span(docs.data(), window.to_docs(docs.data()))) {
      sum += kLengthAndPresence[*norms.at(doc)];
    }
    totals.docs += sum >> kLengthBits;
    totals.tokens += sum % (uint64_t{1} << kLengthBits);
  }
}

}  // namespace

void add_word_counts(const Segment& segment, FieldId field, WordCounts& counts) {
  check_interrupts();
  const TermField dictionary = segment.terms(field);
  if (counts.totals) {
    counts.totals->docs += dictionary.top().docs_with_tokens;
    counts.totals->tokens += dictionary.top().tokens;
  }
  for (size_t i = 0; i < counts.terms.size(); ++i) {
    counts.docs[i] += dictionary.doc_count_of(counts.terms[i]);
  }
}

// The totals need all of the docs, which are then worth keeping for the terms. A term alone needs
// only its own.
void add_word_counts(const Segment& segment, FieldId field, const CountedDocs& counted,
                     WordCounts& counts) {
  std::vector<Window> windows;
  if (counts.totals) {
    const DocSetPtr candidates = counted.candidates();
    if (!candidates) return;
    windows.reserve(segment.doc_count() / kWindowDocs + 1);
    for_each_window(*candidates, segment.doc_count(), [&](Window& window) {
      counted.narrow(window);
      windows.push_back(window);
    });
  }
  const TermField dictionary = segment.terms(field);
  if (counts.totals) add_lengths(dictionary, windows, *counts.totals);
  for (size_t i = 0; i < counts.terms.size(); ++i) {
    const std::optional<TermEntry> term = dictionary.find(counts.terms[i]);
    if (!term) continue;
    std::vector<DocSetPtr> sets;
    sets.push_back(dictionary.docs(*term));
    sets.push_back(counts.totals ? docs_in(windows) : counted.candidates());
    const DocSetPtr both = intersection_of(std::move(sets));
    if (!both) continue;
    for_each_window(*both, segment.doc_count(), [&](Window& window) {
      if (!counts.totals) counted.narrow(window);
      counts.docs[i] += window.count();
    });
  }
}

}  // namespace winnow
