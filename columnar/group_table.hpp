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

  // One whose keys are all in [min, max] and whose parents are all 0. The lowest keys need no
  // hashing, which covers a short range whole, and most values of a skewed one.
  GroupTable(int64_t min, int64_t max);

  // Replaces each group by its subgroup with that key. A NULL's value must be 0.
  void refine(std::span<GroupId> groups, const int64_t* values, const bool* is_null);

  // The group with that key whose parent is 0.
  GroupId group_of(std::optional<int64_t> key);

  // Adds such a group without a look-up. It must be new, and cannot be found again.
  void append(std::optional<int64_t> key) { entries_.push_back({key.value_or(0), 0, !key}); }

  size_t size() const { return entries_.size(); }
  GroupId parent(GroupId group) const { return entries_[group].parent; }
  std::optional<int64_t> key(GroupId group) const {
    return entries_[group].is_null ? std::nullopt : std::optional(entries_[group].value);
  }
  size_t memory_used() const {
    return entries_.capacity() * sizeof(Entry) +
           (slots_.capacity() + direct_.capacity()) * sizeof(uint32_t);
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

  // Each of these holds a group + 1, or 0.
  std::vector<uint32_t> slots_;
  std::vector<uint32_t> direct_;  // by a key's distance from direct_min_
  uint32_t direct_null_ = 0;

  int64_t direct_min_ = 0;
  size_t hashed_ = 0;
};

}  // namespace winnow
