// Filters a window of docs by any test of a column's values, one doc at a time.
#pragma once

#include <bit>

#include "columnar/column.hpp"

namespace winnow {

// Clears the bits of the docs that are NULL or fail the test, which must not read `column`.
template <class Test>
void keep_values_where(Column& column, Window& window, Test test) {
  for (uint32_t w = 0; w < kWindowWords;) {
    if (window.words[w] == 0) {
      ++w;
      continue;
    }
    // A copy stays in registers.
    const Column::OpenPiece piece = column.piece_of(window.start + w * 64);
    for (const uint32_t end = (piece.first - window.start) / 64 + piece.word_count(); w < end;
         ++w) {
      uint64_t kept = 0;
      for (uint64_t left = window.words[w]; left != 0; left &= left - 1) {
        const auto bit = static_cast<uint32_t>(std::countr_zero(left));
        const DocId doc = window.start + w * 64 + bit;
        const uint64_t code = piece.code(doc);
        const bool passes = code != piece.encoding.null_code && test(piece.value(code, doc));
        kept |= static_cast<uint64_t>(passes) << bit;
      }
      window.words[w] = kept;
    }
  }
}

// The DocSet::cost() of such a test. It comes after ranges, which are compared many docs at once.
inline uint64_t cost_of_testing_values(const ColumnTop& top) {
  return 2 * (uint64_t{top.doc_count} + 1);
}

}  // namespace winnow
