// How the values of one SQL type are stored: as order-preserving integers or byte strings, from
// which a scalar is restored exactly.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "am/pg/boundary.hpp"
#include "am/segment/schema.hpp"

namespace winnow {

enum class ValueType : uint8_t {
  // Integer fields. All but the floats store the Datum's own number; an enum's is its OID.
  Bool,
  Int2,
  Int4,
  Int8,
  Float4,
  Float8,
  Date,
  Timestamp,
  TimestampTz,
  Enum,
  // Keyword fields. A Keyword is its text, in the server's encoding.
  Keyword,
  Uuid,
  Numeric,
  // KeywordSet fields.
  KeywordArray,  // of texts, integers or uuids
  Jsonb,
  // Text fields.
  Text,
};

// The member that stands for a keyword array's NULL elements. No text has a zero byte, and
// the other types' members are longer.
inline constexpr std::string_view kNullElement{"\0", 1};

// `type` is no domain.
bool is_keyword_type(Oid type);

class Codec {
 public:
  // Nothing for a type that has no fast field. Looks through domains; text is a Keyword.
  static std::optional<Codec> for_type(Oid type, int32 typmod);
  static Codec for_searched_text();

  ValueType type() const { return type_; }
  Oid base_type() const { return base_type_; }
  FieldKind kind() const;
  const FieldTraits& traits() const { return traits_of(kind()); }

  // For a KeywordArray: the type of its elements, which is text for varchar too, and whether `type`
  // or its base type is that one.
  Oid element_type() const { return element_type_; }
  bool has_elements_of(Oid type) const;

  // For an Integer field.
  int64_t to_integer(Datum value) const;
  Datum from_integer(int64_t stored) const;

  // For a Keyword field, or one element of a KeywordArray. The bytes lie in `value`, `buffer` or
  // the current memory context.
  std::string_view to_bytes(Datum value, std::string& buffer) const;
  // Allocates in the current memory context.
  Datum from_bytes(std::string_view stored) const;

  // Whether stored values that differ are unequal in SQL. Not so for a float's zeros, a numeric
  // whose scale may vary, or in a nondeterministic collation.
  bool stored_equality_is_exact(Oid collation) const;

  // What a sort must disregard, for equal values to tie: the stored integer that equals 0 (for
  // most types, 0 itself), and so many bytes at the end of a stored string.
  int64_t minus_zero() const;
  size_t scale_bytes() const;

  // Whether stored values sort as the type's default B-tree class does. If not (an enum, a
  // collation other than "C"), sort with compare().
  bool stored_order_is_sort_order(Oid collation) const;
  int compare(int64_t left, int64_t right) const;
  int compare(std::string_view left, std::string_view right, Oid collation) const;

 private:
  Codec(ValueType type, Oid base_type, int32 typmod)
      : type_(type), base_type_(base_type), typmod_(typmod) {}

  Codec element() const;
  bool is_collatable() const;

  ValueType type_;
  Oid base_type_;
  int32 typmod_;
  Oid element_type_ = InvalidOid;
};

}  // namespace winnow
