// A set of 64-bit integers of any size, such as the ids that a subquery returns.
#pragma once

#include <algorithm>
#include <vector>

#include "columnar/column.hpp"

namespace winnow {

// A bitmap where the members are close enough together, and a sorted list of any others.
class IntegerSet {
 public:
  // The members between two values, and perhaps some more.
  struct Slice {
    bool contains(int64_t value) const {
      const uint64_t word = static_cast<uint64_t>(value >> 6) - static_cast<uint64_t>(first_word);
      if (word < words.size()) return (words[word] >> (value & 63) & 1) != 0;
      if (listed.empty()) return false;
      const int64_t* at = listed.data();
      for (size_t count = listed.size(); count > 1; count -= count / 2) {
        if (at[count / 2] <= value) at += count / 2;
      }
      return *at == value;
    }
    bool empty() const {
      return listed.empty() && std::ranges::all_of(words, [](uint64_t word) { return word == 0; });
    }

    int64_t first_word = 0;
    std::span<const uint64_t> words;
    std::span<const int64_t> listed;
  };

  // The bitmap stays within `max_bytes`.
  explicit IntegerSet(size_t max_bytes = SIZE_MAX) : max_bytes_(max_bytes) {}

  void add(int64_t value) {
    const uint64_t word = static_cast<uint64_t>(value >> 6) - static_cast<uint64_t>(first_word_);
    ++added_;
    if (word < words_.size()) {
      words_[word] |= uint64_t{1} << (value & 63);
    } else {
      add_to_list(value);
    }
  }

  // Call between adding and reading. It also frees the room of duplicates.
  void finish();

  Slice slice(int64_t min = INT64_MIN, int64_t max = INT64_MAX) const;

  // The members as sorted, disjoint ranges, unless that takes more than `most`.
  std::optional<std::vector<IntegerRange>> as_ranges(size_t most) const;

  size_t memory_used() const { return (words_.size() + listed_.size()) * sizeof(uint64_t); }

  // What a finished set consists of, for putting it in a file.
  void fields(auto& visit) { visit(first_word_, words_, listed_); }

 private:
  void add_to_list(int64_t value);
  void try_bitmap();

  size_t max_bytes_;
  uint64_t added_ = 0;
  IntegerRange bounds_{INT64_MAX, INT64_MIN};  // of the bitmap and the list together
  int64_t first_word_ = 0;  // words_[i] has the values from 64 * (first_word_ + i) on
  std::vector<uint64_t> words_;
  std::vector<int64_t> listed_;  // all outside the bitmap
  size_t sorted_ = 0;            // how many of them are in order
  size_t next_try_ = 1024;       // at this many, the bitmap may be extended
};

// The set must outlive the result, which is null where the column's bounds show that it is empty.
DocSetPtr docs_with_values(Column column, const IntegerSet& values);

}  // namespace winnow
