// A doc that matches, with its sort keys, and the order in which a search scan returns such docs.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "am/values/index_columns.hpp"
#include "columnar/page_directory.hpp"
#include "executor/search/search_plan.hpp"
#include "text/search/collector.hpp"

namespace winnow {

struct KeyValue {
  Datum restore(const Codec& codec, MemoryContext memory) const;

  bool is_null = false;
  int64_t number = 0;  // as an Integer field stores it; a score's bits
  std::string bytes;   // as a Keyword field stores it
};

struct FoundDoc {
  uint32_t segment = 0;
  DocId doc = 0;
  Tid tid;
  float score = kNotScored;          // the plan's first, if the order needed it
  bool passes_quals = false;         // for certain, by their formula
  std::optional<int64_t> first_key;  // as stored, if it is an expression, and is at hand
};

struct Hit : FoundDoc {
  std::vector<KeyValue> keys;
};

// By the keys, and then by TID, so no two hits are equal.
class Ordering {
 public:
  struct Key : SortKey {
    // Makes stored values that are equal in SQL alike, so that they tie.
    int64_t folded(int64_t stored) const { return stored == minus_zero ? 0 : stored; }
    void fold(KeyValue& value) const {
      value.number = folded(value.number);
      if (scale_bytes > 0 && !value.is_null) {
        value.bytes.resize(value.bytes.size() - std::min(scale_bytes, value.bytes.size()));
      }
    }

    int64_t minus_zero = 0;  // these two as in Codec
    size_t scale_bytes = 0;
    bool is_bytes = false;
    std::optional<Codec> collator;  // where stored values do not sort as SQL does
  };

  Ordering(const SearchPlan& plan, const IndexColumns& columns);

  size_t size() const { return keys_.size(); }
  const Key& operator[](size_t key) const { return keys_[key]; }

  // Negative if `left` comes first.
  int compare(size_t key, const KeyValue& left, const KeyValue& right) const {
    const Key& by = keys_[key];
    if (left.is_null || right.is_null) {
      const int nulls_last = static_cast<int>(left.is_null) - static_cast<int>(right.is_null);
      return by.nulls_first ? -nulls_last : nulls_last;
    }
    const KeyValue& low = by.descending ? right : left;
    const KeyValue& high = by.descending ? left : right;
    if (by.is_bytes || by.collator) return compare_slowly(by, low, high);
    return static_cast<int>(low.number > high.number) - static_cast<int>(low.number < high.number);
  }

  bool precedes(const Hit& left, const Hit& right) const {
    for (size_t key = 0; key < keys_.size(); ++key) {
      if (const int order = compare(key, left.keys[key], right.keys[key])) return order < 0;
    }
    return left.tid < right.tid;
  }

  // Hits with a lower number precede those with a higher. Equal numbers say nothing.
  int64_t abbreviate(const Hit& hit) const {
    const Key& by = keys_.front();
    const KeyValue& value = hit.keys.front();
    if (value.is_null) return by.nulls_first ? INT64_MIN : INT64_MAX;
    if (by.is_bytes || by.collator) return 0;
    return by.descending ? ~value.number : value.number;
  }

 private:
  static int compare_slowly(const Key& by, const KeyValue& low, const KeyValue& high);

  std::vector<Key> keys_;
};

}  // namespace winnow
