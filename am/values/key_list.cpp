#include "am/values/key_list.hpp"

namespace winnow {

bool KeyList::suits(const Codec& column, Oid type, Oid collation) {
  switch (column.type()) {
    case ValueType::Int2:
    case ValueType::Int4:
    case ValueType::Int8:
      return type == INT2OID || type == INT4OID || type == INT8OID;
    case ValueType::Bool:
    case ValueType::Date:
    case ValueType::Timestamp:
    case ValueType::TimestampTz:
    case ValueType::Uuid:
      return type == column.base_type();
    case ValueType::Enum:
      return true;
    case ValueType::Keyword:
      return type == TEXTOID && column.stored_equality_is_exact(collation);
    default:
      return false;
  }
}

KeyList::KeyList(const Codec& column, Oid type, size_t max_bytes,
                 std::function<KeyFile()> open_file)
    : column_(column), type_(type) {
  if (column.traits().has_integers()) {
    keys_.reset(integers_ = new IntegerKeys(max_bytes, std::move(open_file)));
  } else {
    keys_.reset(terms_ = new TermKeys(max_bytes, std::move(open_file)));
  }
}

}  // namespace winnow
