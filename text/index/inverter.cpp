#include "text/index/inverter.hpp"

#include <algorithm>

#include "text/index/norm.hpp"

namespace winnow {
namespace {

// The usual steps have codes: to the next position, or else none, with an extent of the code's
// size.
constexpr uint32_t kStepBits = 3;
constexpr uint32_t kCodeMask = (1U << kStepBits) - 1;
constexpr uint32_t kLongStep = kCodeMask;
constexpr uint32_t kNextPosition = kLongStep - 1;
constexpr uint32_t kMaxTerms = 1U << (32 - kStepBits);

constexpr uint32_t kExtentMask = UINT32_MAX << kPositionBits;
constexpr auto kSteps = [] {
  std::array<uint32_t, kCodeMask + 1> steps{};
  for (uint32_t code = 0; code < kNextPosition; ++code) steps[code] = code << kPositionBits;
  steps[kNextPosition] = 1;
  return steps;
}();

uint32_t code_of(uint32_t step) {
  if (step == 1) return kNextPosition;
  const uint32_t extent = step >> kPositionBits;
  return first_position(step) == 0 && extent < kNextPosition ? extent : kLongStep;
}

constexpr size_t kMinChunkTokens = 256;
constexpr size_t kMaxChunkTokens = HugePageAllocator<uint32_t>::kHugePageBytes / sizeof(uint32_t);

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
  uint32_t* out = room_for(2 * waiting_count_);
  for (const auto& [term, key, step] : std::span(waiting_).first(waiting_count_)) {
    const uint32_t code = code_of(step);
    *out++ = terms_.intern(term, key) << kStepBits | code;
    if (code != kLongStep) continue;
    *out++ = step;
    ++long_steps_;
  }
  row_size_ = out - row_.data();
  waiting_count_ = 0;
}

// A long row is a chunk in itself.
const uint32_t* Inverter::keep_row() {
  const size_t chunk_size = std::clamp(token_count_ / 16, kMinChunkTokens, kMaxChunkTokens);
  if (row_size_ > std::max(chunk_size / 8, kMinChunkTokens)) {
    row_.resize(row_size_);
    row_.shrink_to_fit();
    chunk_bytes_ += row_.capacity() * sizeof(uint32_t);
    const auto place = chunks_.empty() ? chunks_.end() : chunks_.end() - 1;
    return chunks_.insert(place, std::exchange(row_, {}))->data();
  }
  if (chunks_.empty() || chunks_.back().size() + row_size_ > chunks_.back().capacity()) {
    chunks_.emplace_back().reserve(chunk_size);
    chunk_bytes_ += chunk_size * sizeof(uint32_t);
  }
  ScatteredArray<uint32_t>& chunk = chunks_.back();
  const uint32_t* const first = chunk.data() + chunk.size();
  chunk.insert(chunk.end(), row_.data(), row_.data() + row_size_);
  return first;
}

void Inverter::finish_row(bool is_null, uint32_t uncounted) {
  if (waiting_count_ > 0) number_waiting_tokens();
  if (row_size_ > INT32_MAX) throw Error(Error::Kind::LimitExceeded, "a row has too many tokens");
  const auto size = static_cast<uint32_t>(row_size_);
  const auto length = static_cast<uint32_t>(size - std::exchange(long_steps_, 0));
  check_stored(uncounted <= length, "a row has a negative length");
  rows_.push_back({keep_row(), size, length - uncounted, is_null});
  token_count_ += length;
  row_size_ = 0;
}

size_t Inverter::memory_used() const {
  const size_t bytes = rows_.size() * sizeof(Row) + row_.capacity() * sizeof(uint32_t);
  return terms_.memory_needed() + chunk_bytes_ + bytes + bytes / 16;
}

size_t Inverter::memory_to_write() const {
  constexpr size_t kWriterBytesPerRow = 17;  // its norm, and a posting in vectors that have grown
  return pass_tokens(token_count_) * sizeof(Occurrence) + rows_.size() * kWriterBytesPerRow;
}

// Calls visit() with batches of the tokens of `count` terms from `first` on, in order of docs and
// positions. They are gathered without a branch on the term, which would be unpredictable.
template <class Visit>
void Inverter::for_each_token(std::span<const uint32_t> rows, uint32_t first, uint32_t count,
                              Visit visit) const {
  constexpr size_t kBatchTokens = 256;
  std::array<FoundToken, 2 * kBatchTokens> found;
  size_t size = 0;
  for (DocId doc = 0; doc < rows.size(); ++doc) {
    if (doc % 256 == 0) check_interrupts();
    const std::span<const uint32_t> tokens = rows_[rows[doc]].tokens();
    uint32_t position = UINT32_MAX;
    for (size_t at = 0; at < tokens.size();) {
      __builtin_prefetch(tokens.data() + at + kBatchTokens);
      for (const size_t end = std::min(tokens.size(), at + kBatchTokens); at < end; ++at) {
        const uint32_t code = tokens[at] & kCodeMask;
        const uint32_t term = (tokens[at] >> kStepBits) - first;
        uint32_t step = kSteps[code];
        if (code == kLongStep) [[unlikely]] {
          step = tokens[++at];
        }
        position += step;
        found[size] = {term, {doc, first_position(position) | (step & kExtentMask)}};
        size += term < count ? 1 : 0;
      }
      if (size >= kBatchTokens) visit(std::span(found).first(std::exchange(size, 0)));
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
  for (ScatteredArray<uint32_t>& chunk : chunks_) {
    check_interrupts();
    for (auto at = chunk.begin(); at != chunk.end(); ++at) {
      const uint32_t number = *at >> kStepBits;
      const uint32_t code = *at & kCodeMask;
      *at = ranks[number] << kStepBits | code;
      ++counts[number];
      if (code == kLongStep) [[unlikely]] {
        ++at;
      }
    }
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
                           std::span<Occurrence> occurrences, TermFieldWriter& writer) const {
  constexpr size_t kAhead = 4;
  const size_t term_count = starts.size() - 1;
  const size_t base = starts.front();
  for_each_token(rows, first, term_count, [&](std::span<FoundToken> tokens) {
    check_interrupts();
    for (FoundToken& token : tokens) {
      token.place = starts[token.place]++ - base;
      __builtin_prefetch(&occurrences[token.place]);
    }
    for (const FoundToken& token : tokens) occurrences[token.place] = token.occurrence;
  });

  for (size_t term = 0, begin = 0; term < term_count; begin = starts[term++] - base) {
    // Most terms are in one doc, and what they wait for is their text and that doc's norm.
    if (term + 2 * kAhead < term_count) {
      terms_.prefetch_place(sorted[first + term + 2 * kAhead]);
      __builtin_prefetch(terms_.term(sorted[first + term + kAhead]).data());
      writer.postings().prefetch_norm(occurrences[starts[term + kAhead] - base].doc);
    }
    writer.postings().add_occurrences({&occurrences[begin], starts[term] - base - begin});
    writer.finish_term(terms_.term(sorted[first + term]));
  }
}

TermFieldTop Inverter::write(std::span<const uint32_t> rows, SegmentStreams& streams) {
  std::vector<uint8_t> norms;
  if (detail_ != PostingDetail::Docs) {
    norms.reserve(rows.size());
    for (const uint32_t row : rows) norms.push_back(norm_of_length(length(row)));
  }
  TermFieldWriter writer(streams, detail_, rows.size(), norms);
  for (DocId doc = 0; doc < rows.size(); ++doc) {
    if (rows_[rows[doc]].is_null) writer.add_null(doc);
  }

  const std::vector<uint32_t> sorted = terms_.sort();
  ScatteredArray<size_t> starts = renumber_terms(sorted);
  const size_t pass_size = pass_tokens(starts.back());
  ScatteredArray<Occurrence> occurrences(pass_size);
  for (uint32_t first = 0, end = 0; first < sorted.size(); first = end) {
    do {
      ++end;
    } while (end < sorted.size() && starts[end + 1] - starts[first] <= pass_size);
    if (const size_t size = starts[end] - starts[first]; size > occurrences.size()) {
      occurrences = ScatteredArray<Occurrence>();
      occurrences.resize(size);
    }
    write_terms(rows, sorted, first, std::span(starts).subspan(first, end - first + 1), occurrences,
                writer);
  }
  return writer.finish();
}

std::optional<TermId> Inverter::first_term(uint32_t row) const {
  if (rows_[row].size == 0) return std::nullopt;
  return static_cast<TermId>(*rows_[row].first >> kStepBits);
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
