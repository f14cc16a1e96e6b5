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

}  // namespace

void Inverter::add_token(std::string_view term, uint32_t step) {
  const uint32_t number = terms_.intern(term);
  if (number >= kMaxTerms) {
    throw Error(Error::Kind::LimitExceeded, "too many distinct terms in one batch of rows",
                "Lower maintenance_work_mem.");
  }
  tokens_.push_back(number << kStepBits | std::min(step, kLongStep));
  if (step >= kLongStep) tokens_.push_back(step);
  if (++row_length_ % 4096 == 0) check_interrupts();
}

void Inverter::finish_row(bool is_null) {
  rows_.back().norm = norm_of_length(std::exchange(row_length_, 0));
  rows_.back().is_null = is_null;
  rows_.push_back({tokens_.size()});
}

size_t Inverter::memory_needed() const {
  constexpr size_t kWriterBytesPerRow = 17;  // its norm, and a posting in vectors that have grown
  const size_t token_bytes = tokens_.size() * sizeof(uint32_t);
  return terms_.memory_needed() + token_bytes + token_bytes / 16 +
         pass_tokens(tokens_.size()) * 2 * sizeof(uint32_t) +
         rows_.size() * (sizeof(Row) + kWriterBytesPerRow);
}

// Calls visit(term number, doc, position) in order of docs and positions.
template <class Visit>
void Inverter::for_each_token(std::span<const uint32_t> rows, Visit visit) const {
  for (DocId doc = 0; doc < rows.size(); ++doc) {
    if (doc % 256 == 0) check_interrupts();
    const auto row = rows_.begin() + rows[doc];
    const auto end = tokens_.begin() + static_cast<ptrdiff_t>(row[1].tokens_begin);
    uint32_t position = UINT32_MAX;
    for (auto at = tokens_.begin() + static_cast<ptrdiff_t>(row->tokens_begin); at != end; ++at) {
      const uint32_t token = *at;
      position += (token & kLongStep) == kLongStep ? *++at : token & kLongStep;
      visit(token >> kStepBits, doc, position);
    }
  }
}

// Gives the tokens their terms' ranks. Returns how many tokens come before each rank, and in all.
std::vector<size_t> Inverter::renumber_terms(std::span<const uint32_t> sorted) {
  std::vector<uint32_t> ranks(sorted.size());
  for (uint32_t rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank]] = rank;

  std::vector<size_t> starts(sorted.size() + 1);
  for (auto at = tokens_.begin(); at != tokens_.end(); ++at) {
    const uint32_t rank = ranks[*at >> kStepBits];
    const uint32_t step = *at & kLongStep;
    *at = rank << kStepBits | step;
    ++starts[rank];
    if (step == kLongStep) ++at;
  }
  size_t total = 0;
  for (size_t& start : starts) total += std::exchange(start, total);
  return starts;
}

// Writes the terms from rank `first` on. `starts` has an element for each, and one for their end.
void Inverter::write_terms(std::span<const uint32_t> rows, std::span<const uint32_t> sorted,
                           uint32_t first, std::span<size_t> starts,
                           TermFieldWriter& writer) const {
  const size_t term_count = starts.size() - 1;
  const size_t base = starts.front();
  std::vector<DocId> docs(starts.back() - base);
  std::vector<uint32_t> positions(docs.size());
  for_each_token(rows, [&](uint32_t rank, DocId doc, uint32_t position) {
    if (rank - first >= term_count) return;
    const size_t slot = starts[rank - first]++ - base;
    docs[slot] = doc;
    positions[slot] = position;
  });

  size_t slot = 0;
  for (size_t term = 0; term < term_count; ++term) {
    for (const size_t end = starts[term] - base; slot < end;) {
      const size_t doc_slot = slot;
      while (++slot < end && docs[slot] == docs[doc_slot]) {
      }
      writer.postings().add(docs[doc_slot], slot - doc_slot, &positions[doc_slot]);
    }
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
  std::vector<size_t> starts = renumber_terms(sorted);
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

}  // namespace winnow
