// Gathers the rows of the subquery in `column IN (subquery)`, as the column's stored values.
#pragma once

#include <memory>

#include "am/segment/key_set.hpp"
#include "am/values/codec.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
}

namespace winnow {

class KeyList {
 public:
  // Whether a value of `type`, the right type of an equality, equals exactly one stored value.
  static bool suits(const Codec& column, Oid type, Oid collation);

  KeyList(const Codec& column, Oid type, size_t max_bytes, std::function<KeyFile()> open_file);

  void add(NullableDatum key) {
    if (key.isnull) return add_null();
    if (integers_ != nullptr) return add_stored(integer_of(key.value));
    add_stored(column_.to_bytes(key.value, buffer_));
  }

  // The same for a value as a column of `type` stores it.
  void add_stored(int64_t key) {
    is_empty_ = false;
    integers_->add(key);
  }
  void add_stored(std::string_view key) {
    is_empty_ = false;
    terms_->add(key);
  }
  void add_null() {
    is_empty_ = false;
    has_null_ = true;
  }

  const std::shared_ptr<KeySet>& keys() const { return keys_; }
  bool is_empty() const { return is_empty_; }
  bool has_null() const { return has_null_; }

 private:
  int64_t integer_of(Datum key) const {
    if (type_ == INT4OID) return DatumGetInt32(key);
    if (type_ == INT8OID) return DatumGetInt64(key);
    return type_ == INT2OID ? DatumGetInt16(key) : column_.to_integer(key);
  }

  Codec column_;
  Oid type_;
  std::shared_ptr<KeySet> keys_;
  IntegerKeys* integers_ = nullptr;  // keys_ is one of these two
  TermKeys* terms_ = nullptr;
  std::string buffer_;
  bool is_empty_ = true;
  bool has_null_ = false;
};

}  // namespace winnow
