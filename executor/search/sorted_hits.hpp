// Any number of hits, sorted by PostgreSQL's tuplesort within work_mem.
#pragma once

#include "executor/search/hit_collector.hpp"

struct Tuplesortstate;
struct TupleTableSlot;

namespace winnow {

// Its memory lies under the current context. An owner that ends normally calls close().
class SortedHits final : public HitCollector {
 public:
  SortedHits(const Search& search, const Hit* after);

  bool is_bounded() const override { return false; }
  void add(Hit& hit) override;

  void sort();

  // False after the last.
  bool next(FoundDoc& hit);

  void close();

 private:
  void begin_sort();

  const Ordering& ordering_;
  MemoryContext memory_ = nullptr;
  MemoryContext row_memory_ = nullptr;
  TupleTableSlot* input_ = nullptr;
  TupleTableSlot* output_ = nullptr;
  Tuplesortstate* sort_ = nullptr;
};

}  // namespace winnow
