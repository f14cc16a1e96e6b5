// Cuts a column into zones, and the zones into pieces that fill pages.
#include <algorithm>
#include <utility>

#include "columnar/column.hpp"

namespace winnow {
namespace {

constexpr size_t kQuantiles = 65;
constexpr size_t kMaxSample = 4096;

}  // namespace

void ColumnWriter::append(int64_t value, bool is_null) {
  values_.push_back(value);
  is_null_.push_back(is_null ? 1 : 0);
  if (values_.size() == kZoneDocs) write_zone();
}

void ColumnWriter::write_zone() {
  check_interrupts();
  std::vector<int64_t> sorted;
  sorted.reserve(values_.size());
  for (size_t i = 0; i < values_.size(); ++i) {
    if (is_null_[i] == 0) sorted.push_back(values_[i]);
  }
  if (!std::is_sorted(sorted.begin(), sorted.end())) std::sort(sorted.begin(), sorted.end());
  sample(sorted);

  EncodedZone encoded = encode_zone(values_, is_null_, sorted);
  encoded.zone.first_piece = static_cast<uint32_t>(top_.pieces.size());
  write_pieces(encoded);
  top_.add_zone(encoded.zone);
  values_.clear();
  is_null_.clear();
}

void ColumnWriter::write_pieces(EncodedZone& encoded) {
  const unsigned bits = encoded.zone.encoding.bits;
  if (bits == 0) return;
  const size_t outlier_bytes = encoded.outliers.size() * sizeof(int64_t);
  const size_t word_bytes = bit_string_bytes(64, bits);
  const size_t words = (encoded.codes.size() + 63) / 64;
  encoded.codes.resize(words * 64);

  ByteWriter unit;
  for (size_t word = 0; word < words;) {
    if (units_->room() < outlier_bytes + word_bytes) units_->flush();
    const size_t count = std::min(words - word, (units_->room() - outlier_bytes) / word_bytes);
    unit.clear();
    for (const int64_t outlier : encoded.outliers) unit.put(outlier);
    pack_bits(&encoded.codes[word * 64], count * 64, bits, unit.extend(count * word_bytes));
    top_.pieces.push_back({units_->append(unit.bytes()), static_cast<uint32_t>(count)});
    word += count;
  }
}

// Keeps every sample_stride_-th value, and doubles the stride when that makes too many.
void ColumnWriter::sample(std::span<const int64_t> sorted) {
  const uint64_t seen = top_.doc_count - top_.null_count;
  // An odd multiple shifts the phase from zone to zone, so no rank within a zone is favoured.
  const uint64_t phase = (seen + top_.zones.size() * 0x9E3779B1) % sample_stride_;
  for (size_t i = phase; i < sorted.size(); i += sample_stride_) sample_.push_back(sorted[i]);
  if (sample_.size() <= kMaxSample) return;
  std::sort(sample_.begin(), sample_.end());
  for (size_t i = 0; i < sample_.size() / 2; ++i) sample_[i] = sample_[2 * i + i % 2];
  sample_.resize(sample_.size() / 2);
  sample_stride_ *= 2;
}

ColumnTop ColumnWriter::finish() {
  if (!values_.empty()) write_zone();
  if (!sample_.empty()) {
    if (!std::is_sorted(sample_.begin(), sample_.end())) std::sort(sample_.begin(), sample_.end());
    const size_t last = std::clamp<size_t>(sample_.size(), 2, kQuantiles) - 1;
    top_.quantiles.push_back(top_.min);
    for (size_t i = 1; i < last; ++i) {
      top_.quantiles.push_back(sample_[i * (sample_.size() - 1) / last]);
    }
    top_.quantiles.push_back(top_.max);
  }
  return std::move(top_);
}

}  // namespace winnow
