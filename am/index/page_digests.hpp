// Sums up what segments say about the rows on each table page, in a way that does not depend on how
// the rows are divided among segments. This is portable code.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "am/segment/segment.hpp"

namespace winnow {

class PageDigests {
 public:
  // Neighbouring pages of a large table share a digest.
  explicit PageDigests(uint32_t table_pages);

  // Adds every TID, value, term, frequency, length and position of the docs that count.
  void add(const Segment& segment, const std::function<bool(DocId)>& counts);

  // The first table page of the first digest that differs.
  std::optional<uint64_t> first_difference(const PageDigests& other) const;

 private:
  // By doc. One that does not count has Tid(), which no row has.
  using Tids = std::vector<Tid>;

  void add_column(const Segment& segment, FieldId field, const Tids& tids);
  void add_terms(const Segment& segment, FieldId field, const Tids& tids);
  void add_fact(Tid tid, uint64_t subject, uint64_t fact);

  uint32_t pages_per_digest_;
  std::vector<uint64_t> digests_;
};

}  // namespace winnow
