// A cache of things that never change, by TOAST relation and id.
#pragma once

#include <list>
#include <memory>
#include <unordered_map>
#include <utility>

#include "am/table/group_format.hpp"

namespace winnow {

// The items used last are kept whole. Older ones are trimmed to what is dear to load for its size,
// and the oldest go. An item grows while it is the newest, so it is weighed when another is asked
// for.
//
// A reader that goes round more items than fit would load one for every use. So if an item went
// before its uses had repaid its loading, and is wanted again, the cache grows by it, up to a
// limit.
template <class Item>
class TieredCache {
 public:
  struct GrowthRule {
    size_t uses_to_repay;
    size_t (*max_bytes)();
  };

  TieredCache(size_t whole_bytes, size_t trimmed_bytes, GrowthRule rule = {})
      : whole_{whole_bytes}, trimmed_{trimmed_bytes}, rule_(rule) {}

  template <class Load>
  Item& get(uint32_t toast, StoredId id, Load load) {
    const Key key{toast, id};
    if (newest_ == nullptr || !(newest_->key == key)) [[unlikely]] {
      make_newest(key, load);
    }
    ++newest_->uses;
    return *newest_->item;
  }

  // Goes back to its own size.
  void shrink() {
    if (dropped_early_.empty() && growth_ == 0) return;
    trimmed_.capacity -= std::exchange(growth_, 0);
    while (trimmed_.overflows()) drop_oldest();
    dropped_early_ = {};
  }

 private:
  struct Key {
    uint32_t toast;
    StoredId id;
    bool operator==(const Key&) const = default;
  };
  struct Hash {
    size_t operator()(const Key& key) const { return key.id.key(); }
  };
  struct Tier;
  struct Entry {
    Key key;
    std::unique_ptr<Item> item;
    Tier* tier;
    size_t weight = 0;
    size_t uses = 0;
  };
  using Place = typename std::list<Entry>::iterator;
  struct Tier {
    size_t capacity;
    size_t weight = 0;
    std::list<Entry> entries;  // the newest first

    bool overflows() const { return weight > capacity && entries.size() > 1; }
  };

  static void move_to_front(Tier& tier, Place entry) {
    entry->tier->weight -= entry->weight;
    tier.entries.splice(tier.entries.begin(), entry->tier->entries, entry);
    entry->tier = &tier;
    entry->weight = entry->item->memory();
    tier.weight += entry->weight;
  }

  template <class Load>
  [[gnu::noinline]] void make_newest(const Key& key, Load load) {
    if (newest_ != nullptr) move_to_front(whole_, whole_.entries.begin());
    Tier loaded{};
    auto place = places_.find(key);
    if (place == places_.end()) {
      loaded.entries.push_back({key, load(), &loaded});
      place = places_.emplace(key, loaded.entries.begin()).first;
      const auto dropped = dropped_early_.extract(key);
      if (dropped && growth_ + dropped.mapped() <= rule_.max_bytes()) {
        growth_ += dropped.mapped();
        trimmed_.capacity += dropped.mapped();
      }
    }
    move_to_front(whole_, place->second);
    newest_ = &whole_.entries.front();

    while (whole_.overflows()) {
      whole_.entries.back().item->trim();
      move_to_front(trimmed_, std::prev(whole_.entries.end()));
    }
    while (trimmed_.overflows()) {
      const Entry& oldest = trimmed_.entries.back();
      if (oldest.uses < rule_.uses_to_repay) dropped_early_.emplace(oldest.key, oldest.weight);
      drop_oldest();
    }
  }

  void drop_oldest() {
    trimmed_.weight -= trimmed_.entries.back().weight;
    places_.erase(trimmed_.entries.back().key);
    trimmed_.entries.pop_back();
  }

  Tier whole_;
  Tier trimmed_;
  Entry* newest_ = nullptr;
  std::unordered_map<Key, Place, Hash> places_;
  GrowthRule rule_;
  size_t growth_ = 0;
  std::unordered_map<Key, size_t, Hash> dropped_early_;  // and their weights
};

}  // namespace winnow
