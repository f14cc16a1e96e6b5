#include "am/table/group_cache.hpp"

#include <list>
#include <unordered_map>

namespace winnow {
namespace {

constexpr size_t kGroupCacheBytes = size_t{16} << 20;
constexpr size_t kDictionaryCacheBytes = size_t{32} << 20;

// An item grows while it is the newest, so it is weighed when another is asked for.
template <class Item>
class Cache {
 public:
  explicit Cache(size_t capacity) : capacity_(capacity) {}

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
  struct Entry {
    Key key;
    std::unique_ptr<Item> item;
    size_t weight;
  };

  template <class Load>
  [[gnu::noinline]] void make_newest(const Key& key, Load load) {
    if (newest_ != nullptr) {
      weight_ += newest_->item->memory() - newest_->weight;
      newest_->weight = newest_->item->memory();
    }
    auto place = places_.find(key);
    if (place == places_.end()) {
      std::list<Entry> loaded;
      loaded.push_back({key, load(), 0});
      place = places_.emplace(key, loaded.begin()).first;
      entries_.splice(entries_.begin(), loaded);
    }
    entries_.splice(entries_.begin(), entries_, place->second);
    newest_ = &entries_.front();
    while (weight_ > capacity_ && entries_.size() > 1) {
      weight_ -= entries_.back().weight;
      places_.erase(entries_.back().key);
      entries_.pop_back();
    }
  }

  size_t capacity_;
  size_t weight_ = 0;
  Entry* newest_ = nullptr;
  std::list<Entry> entries_;  // the newest first
  std::unordered_map<Key, typename std::list<Entry>::iterator, Hash> places_;
};

Cache<GroupReader> groups(kGroupCacheBytes);
Cache<FrameDictionary> dictionaries(kDictionaryCacheBytes);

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
