// Keeps what was prepared from a query, for as long as one place in a plan repeats it.
//
// Several are kept, because `op ANY(array)` goes through all of its elements for each row. And
// where each row has its own analyzer, the same words come back in a form for each. Those never
// push each other out, however large: they take the search's memory, or are refused.
#pragma once

#include <algorithm>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/query/search_memory.hpp"

namespace winnow {

template <class Prepared>
class QueryMemo {
 public:
  // `hash_words` returns what all forms of a query have in common, and `prepare` a
  // std::unique_ptr<Prepared>. Neither is called for a key that is known.
  template <class HashWords, class Prepare>
  Prepared& get(std::span<const std::string_view> key, HashWords hash_words, Prepare prepare) {
    for (const auto& entry : entries_) {
      if (std::ranges::equal(key, entry->key)) return *entry->prepared;
    }
    auto entry = std::make_unique<Entry>();
    entry->words = hash_words();
    make_room(entry->words);
    entry->prepared = prepare();
    entry->key = {key.begin(), key.end()};
    for (const std::string_view part : key) entry->key_bytes += part.size();
    const auto is_its_form = [&](const auto& other) { return other->words == entry->words; };
    if (std::ranges::any_of(entries_, is_its_form)) entry->memory.take(2 * entry->key_bytes);
    return *entries_.emplace_back(std::move(entry))->prepared;
  }

 private:
  static constexpr size_t kMaxEntries = 256;
  static constexpr size_t kMaxOthers = 7;  // entries with other words than the newest
  static constexpr size_t kMaxOtherBytes = 64 << 10;

  struct Entry {
    std::vector<std::string> key;
    size_t key_bytes = 0;
    size_t words = 0;
    QueryMemory memory;
    std::unique_ptr<Prepared> prepared;
  };

  // An entry goes at random. Any fixed choice has a cycle of calls that misses every time.
  void make_room(size_t words) {
    while (entries_.size() == kMaxEntries || has_too_many_others(words)) {
      const auto entry = entries_.begin() + static_cast<ptrdiff_t>(random_() % entries_.size());
      if (entries_.size() == kMaxEntries || (*entry)->words != words) entries_.erase(entry);
    }
  }

  bool has_too_many_others(size_t words) const {
    size_t count = 0;
    size_t bytes = 0;
    for (const auto& entry : entries_) {
      if (entry->words == words) continue;
      ++count;
      bytes += entry->key_bytes;
    }
    return count > kMaxOthers || bytes > kMaxOtherBytes;
  }

  std::vector<std::unique_ptr<Entry>> entries_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): any sequence will do
};

}  // namespace winnow
