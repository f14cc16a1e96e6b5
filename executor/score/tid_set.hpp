// A set of one table's rows, in about 16 bytes for each page that has any.
#pragma once

#include <bit>
#include <vector>

#include "am/segment/segment.hpp"

namespace winnow {

class TidSet {
 public:
  // In any order, and any number of times. The rest needs finish() first.
  void add(Tid tid);
  void finish();

  // In ascending order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Word& word : words_) {
      for (uint64_t bits = word.bits; bits != 0; bits &= bits - 1) {
        visit(Tid(word.first + std::countr_zero(bits)));
      }
    }
  }

  // The segment's docs that have these TIDs and are not deleted. Both must outlive the result.
  DocSetPtr docs_in(const Segment& segment) const;

 private:
  class Docs;

  struct Word {
    uint64_t first;  // a TID that is a multiple of 64
    uint64_t bits;
  };

  std::vector<Word> words_;
  size_t sorted_ = 0;
};

}  // namespace winnow
