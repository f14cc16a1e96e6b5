#include "am/table/group_cache.hpp"

#include <list>
#include <unordered_map>

namespace winnow {
namespace {

// The items used last are kept whole. Older ones are trimmed to what is dear to load for its size,
// and the oldest go. An item grows while it is the newest, so it is weighed when another is asked
// for.
template <class Item>
class Cache {
 public:
  Cache(size_t whole_bytes, size_t trimmed_bytes) : whole_{whole_bytes}, trimmed_{trimmed_bytes} {}

  template <class Load>
  Item& get(Oid toast, StoredId id, Load load) {
    const Key key{toast, id};
    if (newest_ == nullptr || !(newest_->key == key)) [[unlikely]] {
      make_newest(key, load);
    }
    return *newest_->item;
  }

 private:
  struct Key {
    Oid toast;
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
    size_t weight;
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
      loaded.entries.push_back({key, load(), &loaded, 0});
      place = places_.emplace(key, loaded.entries.begin()).first;
    }
    move_to_front(whole_, place->second);
    newest_ = &whole_.entries.front();

    while (whole_.overflows()) {
      whole_.entries.back().item->trim();
      move_to_front(trimmed_, std::prev(whole_.entries.end()));
    }
    while (trimmed_.overflows()) {
      trimmed_.weight -= trimmed_.entries.back().weight;
      places_.erase(trimmed_.entries.back().key);
      trimmed_.entries.pop_back();
    }
  }

  Tier whole_;
  Tier trimmed_;
  Entry* newest_ = nullptr;
  std::unordered_map<Key, Place, Hash> places_;
};

constexpr size_t kMegabyte = size_t{1} << 20;
Cache<GroupReader> groups(4 * kMegabyte, 20 * kMegabyte);
Cache<FrameDictionary> dictionaries(16 * kMegabyte, 16 * kMegabyte);

}  // namespace

FrameDictionary& cached_dictionary(GroupStore& store, const DictionaryName& name) {
  return dictionaries.get(store.toast(), name.stored, [&] {
    std::vector<uint8_t> content(name.bytes);
    store.read(name.stored, 0, content);
    return std::make_unique<FrameDictionary>(std::move(content));
  });
}

StoredGroup::StoredGroup(GroupStore& store, StoredId id)
    : store_(store), id_(id), reader_(&groups.get(store.toast(), id, [&] {
        return std::make_unique<GroupReader>(*this);
      })) {}

}  // namespace winnow
