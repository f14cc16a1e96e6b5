// The groups and dictionaries that this backend has read. They never change, so nothing has to be
// invalidated; the least recently used go when there are too many.
#pragma once

#include "am/table/group_reader.hpp"
#include "am/table/group_store.hpp"

namespace winnow {

// Has the end of a transaction free the dictionaries that it needed beyond the usual number.
void register_group_cache();

// The result lasts until the next call.
FrameDictionary& cached_dictionary(GroupStore& store, const DictionaryName& name);

// One group of a store. Its reader lasts until another StoredGroup is made.
class StoredGroup final : public GroupSource {
 public:
  StoredGroup(GroupStore& store, StoredId id);

  GroupReader& reader() const { return *reader_; }
  uint32_t rows() const { return reader_->rows(); }
  uint32_t columns() const { return reader_->columns(); }
  bool holds_integers(uint32_t column) const { return reader_->holds_integers(column); }
  std::optional<int64_t> integer(uint32_t column, uint32_t row) {
    return reader_->integer(*this, column, row);
  }
  std::optional<Bytes> string(uint32_t column, uint32_t row) {
    return reader_->string(*this, column, row);
  }

  void read(size_t offset, std::span<uint8_t> out) override { store_.read(id_, offset, out); }
  FrameDictionary& dictionary(const DictionaryName& name) override {
    return cached_dictionary(store_, name);
  }

 private:
  GroupStore& store_;
  StoredId id_;
  GroupReader* reader_;
};

}  // namespace winnow
