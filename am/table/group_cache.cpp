#include "am/table/group_cache.hpp"

#include <algorithm>

#include "am/table/tiered_cache.hpp"

extern "C" {
#include "access/xact.h"
#include "miscadmin.h"
}

namespace winnow {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

// Loading a dictionary takes about as long as decompressing this many frames.
constexpr size_t kFramesPerDictionary = 64;

// A dictionary that is ready for reading takes about half a megabyte.
size_t max_dictionary_growth() {
  return std::max(96 * kMegabyte, static_cast<size_t>(work_mem) * 1024);
}

TieredCache<GroupReader> groups(4 * kMegabyte, 20 * kMegabyte);
TieredCache<FrameDictionary> dictionaries(16 * kMegabyte, 16 * kMegabyte,
                                          {kFramesPerDictionary, max_dictionary_growth});

}  // namespace

void register_group_cache() {
  RegisterXactCallback([](XactEvent, void*) { dictionaries.shrink(); }, nullptr);
}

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
