// Finds the few values that can be among a facet's most frequent, from each segment's counts of
// stored values, so that the rest are never read from a dictionary or made into SQL values.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "executor/aggregate/pass_rows.hpp"

namespace winnow {

class FacetLeaders {
 public:
  // Whether the pass has only facets of a column, whose values are equal just if stored alike.
  static bool suits(const TallyPass& pass, std::span<const AggregateSpec> aggregates,
                    const IndexColumns& columns);

  // For a scan that sees all the rows of the facets. All of these must outlive it.
  FacetLeaders(AggregateContext& context, const TallyPass& pass,
               std::span<const AggregateSpec> aggregates)
      : context_(&context), pass_(&pass), aggregates_(aggregates) {}

  // Takes over the counts of some of the segment's docs. Past work_mem it refuses these and all
  // later ones, and then leaves out no value.
  bool take(const Segment& segment, const Tally& tally);

  // Fills in the one row for all that it took, if it took any, and forgets it all.
  bool flush(TupleTableSlot* row, size_t key_count);
  void clear();

 private:
  struct Entry {
    int64_t stored;
    uint32_t count;
  };
  struct Share {
    const Segment* segment;
    std::vector<Entry> entries;
    uint64_t docs = 0;  // in the entries
  };
  // The same in every segment: an integer, or else a term.
  using Value = std::pair<int64_t, std::string>;

  int32_t field() const { return pass_->folded->field; }
  bool has_terms() const { return (*context_->columns)[field()].codec.traits().has_terms; }

  void keep_leaders(size_t wanted);
  std::optional<std::map<Value, uint64_t>> reaching(std::span<const uint64_t> least) const;
  template <class Visit>
  void for_each_entry(const Share& share, std::map<Value, uint64_t>& values, Visit visit) const;
  NullableDatum state_of(const AggregateSpec& facet, NullableDatum limit) const;

  AggregateContext* context_;
  const TallyPass* pass_;
  std::span<const AggregateSpec> aggregates_;

  std::vector<Share> shares_;
  size_t entry_count_ = 0;
  uint64_t nulls_ = 0;
  bool has_refused_ = false;
};

}  // namespace winnow
