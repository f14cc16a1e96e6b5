// Comparisons on fields that store byte strings: keywords, uuid, numeric and arrays' elements.
#include "am/values/comparison.hpp"
#include "am/values/datum.hpp"
#include "am/values/filter_algebra.hpp"
#include "am/values/numeric_key.hpp"

extern "C" {
#include "catalog/pg_type.h"
}

namespace winnow {
namespace {

std::string key_of(const Codec& codec, const Operand& operand) {
  if (operand.type == NAMEOID) return NameStr(*DatumGetName(operand.value));
  // An array's integers may be compared with one of another width.
  const bool is_other = codec.traits().is_set() && operand.type != codec.element_type();
  const Codec own = is_other ? Codec::for_type(operand.type, -1).value() : codec;
  std::string buffer;
  return std::string(own.to_bytes(operand.value, buffer));
}

// The terms in [first_equal, first_greater) equal the operand. Not for Equal.
Filter compare_bytes(FieldId field, Strategy strategy, std::string first_equal,
                     std::string first_greater) {
  switch (strategy) {
    case Strategy::Less:
      return terms_between(field, {}, std::move(first_equal));
    case Strategy::LessOrEqual:
      return terms_between(field, {}, std::move(first_greater));
    case Strategy::GreaterOrEqual:
      return terms_from(field, std::move(first_equal));
    default:
      return terms_from(field, std::move(first_greater));
  }
}

// A number has a term for each scale that it is written with.
Filter compare_numbers(FieldId field, Strategy strategy, Datum number) {
  std::string key;
  append_numeric_key(number, key);
  if (strategy == Strategy::Equal) return has_any_prefix(field, {std::move(key)});
  return compare_bytes(field, strategy, key, key + '\xFF');
}

}  // namespace

Filter compare_keyword_field(const IndexColumn& column, Strategy strategy, const Operand& operand) {
  const Codec codec = column.codec;
  if (codec.type() == ValueType::Numeric) {
    return compare_numbers(column.field, strategy, operand.value);
  }
  const Oid collation = operand.collation;
  std::string key = key_of(codec, operand);
  if (strategy == Strategy::Equal) {
    if (codec.stored_equality_is_exact(collation))
      return has_any_term(column.field, {std::move(key)});
  } else if (codec.stored_order_is_sort_order(collation)) {
    return compare_bytes(column.field, strategy, key, key + '\0');
  }
  return terms_where(column.field, [=, key = std::move(key)](std::string_view term) {
    return term != kNullElement && accepts_order(strategy, codec.compare(term, key, collation));
  });
}

Filter keywords_with_prefix(const IndexColumn& column, const Operand& operand) {
  std::string prefix(text_bytes(operand.value));
  std::string end = prefix;
  while (!end.empty() && end.back() == '\xFF') end.pop_back();
  if (end.empty()) return terms_from(column.field, std::move(prefix));
  end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  return terms_between(column.field, std::move(prefix), std::move(end));
}

}  // namespace winnow
