// Splits groups of docs by one more key. A chain of these groups by several keys, a column at a
// time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace winnow {

// Groups are numbered from 0 as they are first met.
using GroupId = uint32_t;

class GroupTable {
 public:
  // A table for any keys.
  GroupTable() : slots_(kInitialSlots) {}

  // One whose keys are all in [min, max] and whose parents are all 0. It needs no hashing if the
  // range is short.
  GroupTable(int64_t min, int64_t max);

  // Replaces each group by its subgroup with that key. A NULL's value must be 0.
  void refine(std::span<GroupId> groups, const int64_t* values, const bool* is_null);

  size_t size() const { return entries_.size(); }
  GroupId parent(GroupId group) const { return entries_[group].parent; }
  std::optional<int64_t> key(GroupId group) const {
    return entries_[group].is_null ? std::nullopt : std::optional(entries_[group].value);
  }
  size_t memory_used() const {
    return entries_.capacity() * sizeof(Entry) + slots_.capacity() * sizeof(uint32_t);
  }

 private:
  static constexpr size_t kInitialSlots = 256;

  struct Entry {
    int64_t value;
    GroupId parent;
    bool is_null;

    bool operator==(const Entry&) const = default;
  };

  void refine_directly(std::span<GroupId> groups, const int64_t* values, const bool* is_null);
  uint32_t& slot_of(const Entry& entry);
  GroupId find_or_add(const Entry& entry);

  std::vector<Entry> entries_;
  std::vector<uint32_t> slots_;        // a group + 1, or 0
  std::optional<int64_t> direct_min_;  // if set, slot i is for this + i, and the last for NULL
};

}  // namespace winnow
