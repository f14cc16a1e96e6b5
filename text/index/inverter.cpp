#include "text/index/inverter.hpp"

#include <algorithm>

#include "text/index/norm.hpp"

namespace winnow {
namespace {

constexpr uint32_t kStepBits = 3;
constexpr uint32_t kLongStep = (1U << kStepBits) - 1;
constexpr uint32_t kMaxTerms = 1U << (32 - kStepBits);

// A sorted token takes eight bytes. Sorting a share of the terms at a time saves most of that.
constexpr size_t kPasses = 4;
constexpr size_t kMinPassTokens = 1 << 15;

size_t pass_tokens(size_t tokens) {
  return std::max(tokens / kPasses + tokens / 64, std::min(tokens, kMinPassTokens));
}

using Occurrence = PostingWriter::Occurrence;

struct FoundToken {
  size_t place;  // its term's among those sought, and later its own in the sorted tokens
  Occurrence occurrence;
};

}  // namespace

void Inverter::number_waiting_tokens() {
  check_interrupts();
  if (terms_.size() + waiting_count_ > kMaxTerms) {
    throw Error(Error::Kind::LimitExceeded, "too many distinct terms in one batch of rows",
                "Lower maintenance_work_mem.");
  }
  for (const auto& [term, key, step] : std::span(waiting_).first(waiting_count_)) {
    tokens_.push_back(terms_.intern(term, key) << kStepBits | std::min(step, kLongStep));
    if (step >= kLongStep) tokens_.push_back(step);
  }
  row_length_ += std::exchange(waiting_count_, 0);
}

void Inverter::finish_row(bool is_null, uint32_t uncounted) {
  number_waiting_tokens();
  check_stored(uncounted <= row_length_, "a row has a negative length");
  rows_.back().norm = norm_of_length(std::exchange(row_length_, 0) - uncounted);
  rows_.back().is_null = is_null;
  rows_.push_back({tokens_.size()});
}

size_t Inverter::memory_used() const {
  const size_t bytes = tokens_.size() * sizeof(uint32_t) + rows_.size() * sizeof(Row);
  return terms_.memory_needed() + bytes + bytes / 16;
}

size_t Inverter::memory_to_write() const {
  constexpr size_t kWriterBytesPerRow = 17;  // its norm, and a posting in vectors that have grown
  return pass_tokens(tokens_.size()) * sizeof(Occurrence) + rows_.size() * kWriterBytesPerRow;
}

// Calls visit() with batches of the tokens of `count` terms from `first` on, in order of docs and
// positions. They are gathered without a branch on the term, which would be unpredictable.
template <class Visit>
void Inverter::for_each_token(std::span<const uint32_t> rows, uint32_t first, uint32_t count,
                              Visit visit) const {
  std::array<FoundToken, 512> found;
  size_t size = 0;
  for (DocId doc = 0; doc < rows.size(); ++doc) {
    if (doc % 256 == 0) check_interrupts();
    const auto row = rows_.begin() + rows[doc];
    const auto end = tokens_.begin() + static_cast<ptrdiff_t>(row[1].tokens_begin);
    uint32_t position = UINT32_MAX;
    for (auto at = tokens_.begin() + static_cast<ptrdiff_t>(row->tokens_begin); at != end; ++at) {
      const uint32_t token = *at;
      position += (token & kLongStep) == kLongStep ? *++at : token & kLongStep;
      const uint32_t term = (token >> kStepBits) - first;
      found[size] = {term, {doc, position}};
      size += term < count ? 1 : 0;
      if (size == found.size()) visit(std::span(found).first(std::exchange(size, 0)));
    }
  }
  visit(std::span(found).first(size));
}

// Gives the tokens their terms' ranks. Returns how many tokens come before each rank, and in all.
ScatteredArray<size_t> Inverter::renumber_terms(std::span<const uint32_t> sorted) {
  ScatteredArray<uint32_t> ranks(sorted.size());
  for (uint32_t rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank]] = rank;

  // By number, the common terms lie together.
  ScatteredArray<size_t> counts(sorted.size());
  for (auto at = tokens_.begin(); at != tokens_.end(); ++at) {
    const uint32_t number = *at >> kStepBits;
    const uint32_t step = *at & kLongStep;
    *at = ranks[number] << kStepBits | step;
    ++counts[number];
    if (step == kLongStep) ++at;
  }
  ScatteredArray<size_t> starts(sorted.size() + 1);
  for (size_t rank = 0; rank < sorted.size(); ++rank) {
    starts[rank + 1] = starts[rank] + counts[sorted[rank]];
  }
  return starts;
}

// Writes the terms from rank `first` on. `starts` has an element for each, and one for their end.
void Inverter::write_terms(std::span<const uint32_t> rows, std::span<const uint32_t> sorted,
                           uint32_t first, std::span<size_t> starts,
                           TermFieldWriter& writer) const {
  const size_t term_count = starts.size() - 1;
  const size_t base = starts.front();
  ScatteredArray<Occurrence> occurrences(starts.back() - base);
  for_each_token(rows, first, term_count, [&](std::span<FoundToken> tokens) {
    check_interrupts();
    for (FoundToken& token : tokens) {
      token.place = starts[token.place]++ - base;
      __builtin_prefetch(&occurrences[token.place]);
    }
    for (const FoundToken& token : tokens) occurrences[token.place] = token.occurrence;
  });

  for (size_t term = 0, begin = 0; term < term_count; begin = starts[term++] - base) {
    if (term + 1 < term_count) __builtin_prefetch(terms_.term(sorted[first + term + 1]).data());
    writer.postings().add_occurrences({&occurrences[begin], starts[term] - base - begin});
    writer.finish_term(terms_.term(sorted[first + term]));
  }
}

TermFieldTop Inverter::write(std::span<const uint32_t> rows, SegmentStreams& streams) {
  std::vector<uint8_t> norms;
  if (detail_ != PostingDetail::Docs) {
    norms.reserve(rows.size());
    for (const uint32_t row : rows) norms.push_back(rows_[row].norm);
  }
  TermFieldWriter writer(streams, detail_, rows.size(), norms);
  for (DocId doc = 0; doc < rows.size(); ++doc) {
    if (rows_[rows[doc]].is_null) writer.add_null(doc);
  }

  const std::vector<uint32_t> sorted = terms_.sort();
  ScatteredArray<size_t> starts = renumber_terms(sorted);
  const size_t pass_size = pass_tokens(starts.back());
  for (uint32_t first = 0, end = 0; first < sorted.size(); first = end) {
    do {
      ++end;
    } while (end < sorted.size() && starts[end + 1] - starts[first] <= pass_size);
    write_terms(rows, sorted, first, std::span(starts).subspan(first, end - first + 1), writer);
  }
  return writer.finish();
}

std::optional<TermId> Inverter::first_term(uint32_t row) const {
  if (rows_[row].tokens_begin == rows_[row + 1].tokens_begin) return std::nullopt;
  return static_cast<TermId>(tokens_[rows_[row].tokens_begin] >> kStepBits);
}

DocBitmap Inverter::docs_with_repeats(std::span<const uint32_t> rows, uint32_t term_count) const {
  DocBitmap docs;
  std::vector<DocId> last_docs(term_count, kNoDoc);
  for_each_token(rows, 0, term_count, [&](std::span<FoundToken> tokens) {
    for (const auto& [term, occurrence] : tokens) {
      if (std::exchange(last_docs[term], occurrence.doc) == occurrence.doc)
        docs.add(occurrence.doc);
    }
  });
  return docs;
}

}  // namespace winnow
