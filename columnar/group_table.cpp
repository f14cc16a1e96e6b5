#include "columnar/group_table.hpp"

#include <algorithm>
#include <utility>

namespace winnow {
namespace {

// Every query pays for clearing the slots, however few docs it has.
constexpr uint64_t kMaxDirectKeys = 16384;

}  // namespace

GroupTable::GroupTable(int64_t min, int64_t max) : GroupTable() {
  const uint64_t span = static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
  direct_min_ = min;
  direct_.resize(std::min(span, kMaxDirectKeys - 1) + 1);
}

void GroupTable::refine_directly(std::span<GroupId> groups, const int64_t* values,
                                 const bool* is_null) {
  const auto min = static_cast<uint64_t>(direct_min_);
  const std::span<uint32_t> direct = direct_;
  for (size_t i = 0; i < groups.size(); ++i) {
    const uint64_t offset = static_cast<uint64_t>(values[i]) - min;
    if (offset >= direct.size() && !is_null[i]) {
      groups[i] = find_or_add({values[i], 0, false});
      continue;
    }
    uint32_t& slot = is_null[i] ? direct_null_ : direct[offset];
    if (slot == 0) [[unlikely]] {
      entries_.push_back({values[i], 0, is_null[i]});
      slot = static_cast<uint32_t>(entries_.size());
    }
    groups[i] = slot - 1;
  }
}

// The slot that has the entry, or the empty one where it belongs.
uint32_t& GroupTable::slot_of(const Entry& entry) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  uint64_t hash = (static_cast<uint64_t>(entry.value) + entry.parent * kOdd) * kOdd;
  hash = ((hash ^ (hash >> 32)) * kOdd) >> 32;
  for (;; ++hash) {
    uint32_t& slot = slots_[hash & (slots_.size() - 1)];
    if (slot == 0 || entries_[slot - 1] == entry) return slot;
  }
}

GroupId GroupTable::find_or_add(const Entry& entry) {
  uint32_t& slot = slot_of(entry);
  if (slot != 0) return slot - 1;
  entries_.push_back(entry);
  slot = static_cast<uint32_t>(entries_.size());
  if (++hashed_ * 2 > slots_.size()) {
    for (const uint32_t used : std::exchange(slots_, std::vector<uint32_t>(slots_.size() * 4))) {
      if (used != 0) slot_of(entries_[used - 1]) = used;
    }
  }
  return static_cast<GroupId>(entries_.size() - 1);
}

GroupId GroupTable::group_of(std::optional<int64_t> key) {
  GroupId group = 0;
  const int64_t value = key.value_or(0);
  const bool is_null = !key;
  refine({&group, 1}, &value, &is_null);
  return group;
}

void GroupTable::refine(std::span<GroupId> groups, const int64_t* values, const bool* is_null) {
  if (!direct_.empty()) {
    refine_directly(groups, values, is_null);
    return;
  }
  // Keys often come in runs, as the months of a table in time order do.
  std::optional<Entry> last;
  GroupId last_group = 0;
  for (size_t i = 0; i < groups.size(); ++i) {
    const Entry entry{values[i], groups[i], is_null[i]};
    if (entry != last) {
      last = entry;
      last_group = find_or_add(entry);
    }
    groups[i] = last_group;
  }
}

}  // namespace winnow
