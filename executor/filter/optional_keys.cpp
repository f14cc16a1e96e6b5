#include "executor/filter/optional_keys.hpp"

namespace winnow {
namespace {

// A pass over the index finds so many more hits in the time that it takes to join one.
constexpr uint64_t kHitsPerProbe = 2;

}  // namespace

// A subplan with far more rows than expected is read a little for each row of the scan.
void OptionalKeys::try_to_read(Set& set, uint64_t hits, uint64_t next_pass) {
  const uint64_t rows = set.keys->rows_without;
  const KeyReading& plan = set.leaf.keys;
  const bool is_due = std::cmp_greater_equal(rows + next_pass / kHitsPerProbe, plan.patience);
  if (!set.keys->read(is_due ? plan.first_reading + rows * plan.keys_per_row : 0)) return;
  set.filter =
      ConditionTranslator(columns_).translate(set.keys->condition(set.leaf), set.leaf.wanted);
  set.applies_from = hits;
}

void OptionalKeys::start(Filter& filter) {
  if (filter.kind == Filter::Kind::None) return;
  Filter all{.kind = Filter::Kind::And};
  all.children.reserve(sets_.size() + 1);
  all.children.push_back(std::move(filter));
  for (Set& set : sets_) {
    if (set.keys == nullptr) {
      const Codec& column = columns_[set.leaf.field_ids[0]].codec;
      set.keys = &SubplanKeys::of(executor_, set.subplan, set.leaf, column);
      try_to_read(set, 0, 0);
    }
    all.children.push_back(set.applies_from == 0 ? set.filter : Filter{});
    set.place = set.applies_from == 0 ? nullptr : &all.children.back();
  }
  filter = std::move(all);
}

void OptionalKeys::count_row(uint64_t hits, uint64_t next_pass) {
  for (Set& set : sets_) {
    if (set.place == nullptr) continue;
    if (set.applies_from == kNever) {
      ++set.keys->rows_without;
      try_to_read(set, hits, next_pass);
    }
    if (set.applies_from != kNever) *std::exchange(set.place, nullptr) = set.filter;
  }
}

bool OptionalKeys::admit(uint64_t hits, std::span<const Segment> segments, uint32_t segment,
                         DocId doc) {
  for (Set& set : sets_) {
    if (set.applies_from == 0 || hits < set.applies_from) continue;
    set.docs.resize(segments.size());
    std::optional<DocSetPtr>& docs = set.docs[segment];
    if (!docs) docs = matching_docs(segments[segment], set.filter);
    if (*docs == nullptr || !(*docs)->contains(doc)) return false;
  }
  return true;
}

void OptionalKeys::release_pages() {
  for (Set& set : sets_) set.docs.clear();
}

void OptionalKeys::restart() {
  for (Set& set : sets_) set = {set.leaf, set.subplan};
}

}  // namespace winnow
