// The key sets of joins that the plan goes on to make anyway. A scan does without each until the
// join has been tried for so many rows that reading its keys costs no more:
//
//     SELECT ... FROM items JOIN stock USING (id) WHERE body ||| 'lamp' AND stock.count > 0
//     ORDER BY winnow.score(id) DESC LIMIT 10
//
// If most lamps are in stock, ten rows are soon found and `stock` is never read whole. If few are,
// the scan changes over, and so a wrong estimate costs a small factor either way.
#pragma once

#include <vector>

#include "executor/filter/subplan_keys.hpp"

namespace winnow {

class OptionalKeys {
 public:
  OptionalKeys(const IndexColumns& columns, EState* executor)
      : columns_(columns), executor_(executor) {}

  void add(const TemplateLeaf& leaf, const SubPlan* subplan) { sets_.push_back({leaf, subplan}); }

  // Adds the sets to the scan's filter. One that is not read yet gets a place there that passes
  // every doc, so `filter` must stay where it is.
  void start(Filter& filter);

  // The scan has returned a row, after `hits` visible hits in all. Only rows that have passed its
  // quals count, so that nothing here depends on those that a policy hides. If another row takes a
  // pass over the index for `next_pass` hits, that counts too, since the keys would narrow it.
  void count_row(uint64_t hits, uint64_t next_pass);

  // For the hit after `hits` visible ones, which may have been found before a set was read.
  bool admit(uint64_t hits, std::span<const Segment> segments, uint32_t segment, DocId doc);

  void release_pages();

  // Without this, the next start() lets the same hits through again, as a retry needs.
  void restart();

 private:
  static constexpr uint64_t kNever = UINT64_MAX;

  struct Set {
    TemplateLeaf leaf;
    const SubPlan* subplan;
    SubplanKeys* keys = nullptr;  // null before the start
    uint64_t applies_from = kNever;
    Filter filter;
    Filter* place = nullptr;                     // until `filter` is put there
    std::vector<std::optional<DocSetPtr>> docs;  // by segment
  };

  void try_to_read(Set& set, uint64_t hits, uint64_t next_pass);

  const IndexColumns& columns_;
  EState* executor_;
  std::vector<Set> sets_;
};

}  // namespace winnow
