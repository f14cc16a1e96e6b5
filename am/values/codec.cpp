#include "am/values/codec.hpp"

// pg_locale.h includes this, which cannot be inside extern "C".
#include <unicode/ucol.h>

#include <cstring>

#include "am/pg/versions.hpp"
#include "am/values/datum.hpp"
#include "am/values/float_key.hpp"
#include "am/values/numeric_key.hpp"
#include "columnar/error.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "port/pg_bswap.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/typcache.h"
#include "utils/uuid.h"
#include "utils/varlena.h"
}

namespace winnow {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

std::optional<ValueType> built_in_type_of(Oid base_type) {
  switch (base_type) {
    case BOOLOID:
      return ValueType::Bool;
    case INT2OID:
      return ValueType::Int2;
    case INT4OID:
      return ValueType::Int4;
    case INT8OID:
      return ValueType::Int8;
    case FLOAT4OID:
      return ValueType::Float4;
    case FLOAT8OID:
      return ValueType::Float8;
    case DATEOID:
      return ValueType::Date;
    case TIMESTAMPOID:
      return ValueType::Timestamp;
    case TIMESTAMPTZOID:
      return ValueType::TimestampTz;
    case UUIDOID:
      return ValueType::Uuid;
    case NUMERICOID:
      return ValueType::Numeric;
    case JSONBOID:
      return ValueType::Jsonb;
    case TEXTOID:
    case VARCHAROID:
      return ValueType::Keyword;
    default:
      return std::nullopt;
  }
}

// Plain C. Invalid unless an array of this type can be stored.
Oid stored_element_type(Oid type) {
  if (!OidIsValid(type)) return InvalidOid;
  type = getBaseType(type);
  if (is_keyword_type(type)) return TEXTOID;
  const bool is_integer = type == INT2OID || type == INT4OID || type == INT8OID;
  return is_integer || type == UUIDOID ? type : InvalidOid;
}

// The same for every width, and in the order of the numbers.
std::string integer_member(int64_t value) {
  const uint64_t bits = pg_hton64(static_cast<uint64_t>(value) ^ kSignBit);
  return {reinterpret_cast<const char*>(&bits), sizeof bits};
}

int64_t integer_of_member(std::string_view member) {
  uint64_t bits = 0;
  check_stored(member.size() == sizeof bits, "an array's integer has the wrong length");
  std::memcpy(&bits, member.data(), sizeof bits);
  return static_cast<int64_t>(pg_ntoh64(bits) ^ kSignBit);
}

}  // namespace

bool is_keyword_type(Oid type) { return type == TEXTOID || type == VARCHAROID; }

std::optional<Codec> Codec::for_type(Oid type, int32 typmod) {
  const Oid base_type = pg_call([&] { return getBaseTypeAndTypmod(type, &typmod); });
  if (const auto built_in = built_in_type_of(base_type)) return Codec(*built_in, base_type, typmod);
  if (pg_call([&] { return type_is_enum(base_type); })) {
    return Codec(ValueType::Enum, base_type, typmod);
  }
  Codec array(ValueType::KeywordArray, base_type, typmod);
  array.element_type_ = pg_call([&] { return stored_element_type(get_element_type(base_type)); });
  return OidIsValid(array.element_type_) ? std::optional(array) : std::nullopt;
}

Codec Codec::element() const {
  return {built_in_type_of(element_type_).value(), element_type_, -1};
}

bool Codec::has_elements_of(Oid type) const {
  return OidIsValid(element_type_) &&
         pg_call([&] { return stored_element_type(type); }) == element_type_;
}

bool Codec::is_collatable() const {
  return type_ == ValueType::Keyword || element_type_ == TEXTOID;
}

Codec Codec::for_searched_text() { return {ValueType::Text, TEXTOID, -1}; }

FieldKind Codec::kind() const {
  switch (type_) {
    case ValueType::Keyword:
    case ValueType::Uuid:
    case ValueType::Numeric:
      return FieldKind::Keyword;
    case ValueType::KeywordArray:
    case ValueType::Jsonb:
      return FieldKind::KeywordSet;
    case ValueType::Text:
      return FieldKind::Text;
    default:
      return FieldKind::Integer;
  }
}

int64_t Codec::to_integer(Datum value) const {
  switch (type_) {
    case ValueType::Bool:
      return DatumGetBool(value) ? 1 : 0;
    case ValueType::Int2:
      return DatumGetInt16(value);
    case ValueType::Int4:
    case ValueType::Date:
      return DatumGetInt32(value);
    case ValueType::Float4:
      return float_key(DatumGetFloat4(value));
    case ValueType::Float8:
      return float_key(DatumGetFloat8(value));
    case ValueType::Enum:
      return DatumGetObjectId(value);
    default:
      return DatumGetInt64(value);
  }
}

Datum Codec::from_integer(int64_t stored) const {
  static_assert(FLOAT8PASSBYVAL, "making a Datum must not allocate");
  switch (type_) {
    case ValueType::Bool:
      return BoolGetDatum(stored != 0);
    case ValueType::Int2:
      return Int16GetDatum(static_cast<int16>(stored));
    case ValueType::Int4:
    case ValueType::Date:
      return Int32GetDatum(static_cast<int32>(stored));
    case ValueType::Float4:
      return Float4GetDatum(float_from_key<float>(stored));
    case ValueType::Float8:
      return Float8GetDatum(float_from_key<double>(stored));
    case ValueType::Enum:
      return ObjectIdGetDatum(static_cast<Oid>(stored));
    default:
      return Int64GetDatum(stored);
  }
}

std::string_view Codec::to_bytes(Datum value, std::string& buffer) const {
  switch (type_) {
    case ValueType::Uuid:
      return {reinterpret_cast<const char*>(DatumGetUUIDP(value)->data), UUID_LEN};
    case ValueType::Numeric:
      buffer.clear();
      append_scaled_numeric(value, buffer);
      return buffer;
    case ValueType::KeywordArray:
      return element().to_bytes(value, buffer);
    case ValueType::Int2:
    case ValueType::Int4:
    case ValueType::Int8:
      return buffer = integer_member(to_integer(value));
    default:
      return text_bytes(value);
  }
}

Datum Codec::from_bytes(std::string_view stored) const {
  switch (type_) {
    case ValueType::Uuid:
      check_stored(stored.size() == UUID_LEN, "a uuid has the wrong length");
      return pg_call(
          [&] { return PointerGetDatum(memcpy(palloc(UUID_LEN), stored.data(), UUID_LEN)); });
    case ValueType::Numeric:
      return read_scaled_numeric(stored);
    case ValueType::KeywordArray:
      return element().from_bytes(stored);
    case ValueType::Int2:
    case ValueType::Int4:
    case ValueType::Int8:
      return from_integer(integer_of_member(stored));
    default:
      return pg_call([&] {
        return PointerGetDatum(
            cstring_to_text_with_len(stored.data(), static_cast<int>(stored.size())));
      });
  }
}

bool Codec::stored_equality_is_exact(Oid collation) const {
  if (type_ == ValueType::Numeric) return typmod_ >= 0;
  if (!is_collatable()) return minus_zero() == 0;
  return OidIsValid(collation) && pg_call([&] { return get_collation_isdeterministic(collation); });
}

int64_t Codec::minus_zero() const {
  if (type_ == ValueType::Float4) return kMinusZeroKey<float>;
  return type_ == ValueType::Float8 ? kMinusZeroKey<double> : 0;
}

size_t Codec::scale_bytes() const { return type_ == ValueType::Numeric ? kNumericScaleBytes : 0; }

bool Codec::stored_order_is_sort_order(Oid collation) const {
  if (!is_collatable()) return type_ != ValueType::Enum;
  return OidIsValid(collation) && pg_call([&] { return WINNOW_COLLATION_IS_C(collation); });
}

int Codec::compare(int64_t left, int64_t right) const {
  if (left == right) return 0;
  if (type_ != ValueType::Enum) return left < right ? -1 : 1;
  return pg_call([&] {
    return compare_values_of_enum(lookup_type_cache(base_type_, 0), static_cast<Oid>(left),
                                  static_cast<Oid>(right));
  });
}

int Codec::compare(std::string_view left, std::string_view right, Oid collation) const {
  if (!is_collatable()) return left.compare(right);
  return pg_call([&] {
    return varstr_cmp(left.data(), static_cast<int>(left.size()), right.data(),
                      static_cast<int>(right.size()), collation);
  });
}

}  // namespace winnow
