#include "text/index/tiny_list.hpp"

#include <algorithm>

#include "text/analysis/token.hpp"
#include "text/index/norm.hpp"

namespace winnow {
namespace {

constexpr uint32_t kWidthBits = 5;
constexpr uint32_t kExtentBits = 32 - kPositionBits;

// A norm that does not fit, as those of very long texts do not, follows this in a whole byte.
constexpr uint32_t kNormBits = 7;
constexpr uint32_t kLargeNorm = (1U << kNormBits) - 1;

// About the width of a doc's usual step.
uint32_t step_bits(uint8_t norm, uint32_t extra_occurrences) {
  return bits_needed(std::min(length_of_norm(norm), 1U << 24) / (extra_occurrences + 2));
}

}  // namespace

void write_tiny_list(std::span<const DocId> docs, std::span<const uint32_t> frequencies,
                     std::span<const uint32_t> steps, Bytes norms, DocId doc_count,
                     BitWriter& out) {
  out.clear();
  out.put(docs[0] << 1 | 1, bits_needed(doc_count - 1) + 1);
  for (size_t i = 1; i < docs.size(); ++i) {
    const uint32_t gap = docs[i] - docs[i - 1];
    const uint32_t bits = bits_needed(gap) - 1;
    out.put(bits, kWidthBits);
    out.put(gap ^ 1U << bits, bits);
  }
  for (size_t i = 0; i < frequencies.size(); ++i) {
    out.put_small(frequencies[i] - 1, 0);
    const uint32_t norm = norms[docs[i]];
    out.put(std::min(norm, kLargeNorm), kNormBits);
    if (norm >= kLargeNorm) out.put(norm, 8);
  }
  if (steps.empty()) return;

  const uint32_t extent = steps[0] >> kPositionBits;
  const bool extents_differ = std::any_of(
      steps.begin(), steps.end(), [=](uint32_t step) { return step >> kPositionBits != extent; });
  if (steps.size() > 1) out.put(extents_differ ? 1 : 0, 1);
  if (!extents_differ) out.put(extent, kExtentBits);
  for (size_t i = 0; i < docs.size(); steps = steps.subspan(frequencies[i++])) {
    const uint32_t bits = step_bits(norms[docs[i]], frequencies[i] - 1);
    for (const uint32_t step : steps.first(frequencies[i])) {
      out.put_small(first_position(step), bits);
      if (extents_differ) out.put(step >> kPositionBits, kExtentBits);
    }
  }
}

void TinyList::open(Bytes locator, bool has_frequencies, DocId doc_count, std::span<DocId> docs) {
  check_stored(docs.size() <= kMaxTinyDocs, "a term has the wrong number of docs");
  BitReader in(locator);
  uint64_t doc = in.get(bits_needed(doc_count - 1) + 1) >> 1;
  docs[0] = static_cast<DocId>(doc);
  for (DocId& next : docs.subspan(1)) {
    const uint32_t bits = in.get(kWidthBits);
    next = static_cast<DocId>(doc += 1U << bits | in.get(bits));
  }
  check_stored(doc < doc_count, "a doc id is out of range");

  for (size_t i = 0; i < docs.size(); ++i) {
    extra_[i] = has_frequencies ? in.get_small(0) : 0;
    check_stored(extra_[i] < 1U << 30, "a frequency is too large");
    const uint32_t norm = has_frequencies ? in.get(kNormBits) : 0;
    norms_[i] = static_cast<uint8_t>(norm == kLargeNorm ? in.get(8) : norm);
  }
  has_one_token_ = docs.size() == 1 && extra_[0] == 0;
  positions_ = in;
}

void TinyList::read_positions(uint32_t index, std::vector<uint32_t>& entries) const {
  BitReader in = positions_;
  const bool extents_differ = !has_one_token_ && in.get(1) != 0;
  const uint32_t extent = extents_differ ? 0 : in.get(kExtentBits);
  for (uint32_t doc = 0; doc <= index; ++doc) {
    entries.clear();
    const uint32_t bits = step_bits(norms_[doc], extra_[doc]);
    for (uint32_t i = 0, position = 0; i <= extra_[doc]; ++i) {
      position += in.get_small(bits);
      entries.push_back(first_position(position) | (extents_differ ? in.get(kExtentBits) : extent)
                                                       << kPositionBits);
    }
  }
}

}  // namespace winnow
