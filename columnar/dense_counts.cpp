#include "columnar/dense_counts.hpp"

#include <algorithm>
#include <utility>

namespace winnow {

void DenseCounts::add(Column& column, std::span<const DocId> docs) {
  while (!docs.empty()) {
    const Column::OpenPiece& piece = column.piece_of(docs.front());
    const DocId end = piece.first + piece.count;
    const std::span<const DocId> run =
        docs.back() < end
            ? docs
            : std::span(docs.begin(), std::lower_bound(docs.begin(), docs.end(), end));
    const ZoneEncoding& encoding = piece.encoding;
    if (encoding.slope == 0 && encoding.divisor == 1 && encoding.bits > 0 && encoding.bits <= 32 &&
        run.size() > encoding.outliers) {
      add_codes(piece, run);
    } else {
      add_values(piece, run);
    }
    docs = docs.subspan(run.size());
  }
}

// The loop treats every code as a regular one. Those of outliers and NULL then land in the cells on
// either side of the regular values, which are borrowed for it.
void DenseCounts::add_codes(const Column::OpenPiece& piece, std::span<const DocId> docs) {
  const ZoneEncoding& encoding = piece.encoding;
  const size_t base = position_of(static_cast<int64_t>(encoding.base));
  check_stored(encoding.last_regular <= kMargin + span_ - base, "a zone exceeds its column");
  uint32_t* const cells = &cells_[base - encoding.low_outliers];
  const size_t specials = encoding.outliers + (encoding.null_code != UINT64_MAX ? 1 : 0);
  const auto borrowed = [&](size_t special) -> uint32_t& {
    return cells[special < encoding.low_outliers ? special : special + encoding.last_regular + 1];
  };

  std::array<uint32_t, kMargin> kept;
  for (size_t i = 0; i < specials; ++i) kept[i] = std::exchange(borrowed(i), 0);
  const Column::OpenPiece in_registers = piece;
  const uint64_t last_code = encoding.last_regular + specials;  // but on a damaged page
  for (const DocId doc : docs) ++cells[std::min(in_registers.code(doc), last_code)];
  for (size_t i = 0; i < specials; ++i) std::swap(kept[i], borrowed(i));

  for (size_t i = 0; i < encoding.outliers; ++i) add(piece.outlier(i), kept[i]);
  if (specials > encoding.outliers) nulls_ += kept[encoding.outliers];
}

void DenseCounts::add_values(const Column::OpenPiece& piece, std::span<const DocId> docs) {
  for (const DocId doc : docs) {
    const uint64_t code = piece.code(doc);
    ++(code == piece.encoding.null_code ? nulls_ : cells_[position_of(piece.value(code, doc))]);
  }
}

// Writes which of the kCellsAtOnce values from the `first` on have a doc. Most have none, and which
// do cannot be predicted, so it lists the blocks that have any and then their cells, with no
// branch.
size_t DenseCounts::list_used(size_t first, uint32_t* out) const {
  constexpr uint32_t kBlockCells = 8;
  static_assert(kBlockCells <= kMargin);
  const uint32_t* const cells = &cells_[kMargin + first];
  const size_t size = std::min<size_t>(kCellsAtOnce, span_ + 1 - first);
  std::array<uint32_t, kCellsAtOnce / kBlockCells> blocks;
  size_t block_count = 0;
  for (uint32_t at = 0; at < size; at += kBlockCells) {
    std::array<uint64_t, kBlockCells / 2> words;
    std::memcpy(words.data(), cells + at, sizeof words);
    blocks[block_count] = at;
    block_count += (words[0] | words[1] | words[2] | words[3]) != 0 ? 1 : 0;
  }
  size_t count = 0;
  for (const uint32_t block : std::span(blocks).first(block_count)) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < kBlockCells; ++i) {
      out[count] = block + i;
      count += cells[block + i] != 0 ? 1 : 0;
    }
  }
  return count;
}

}  // namespace winnow
