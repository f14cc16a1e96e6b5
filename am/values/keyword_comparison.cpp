// Comparisons on fields that store byte strings: keywords, uuid and numeric.
#include "am/values/comparison.hpp"
#include "am/values/datum.hpp"
#include "am/values/filter_algebra.hpp"

extern "C" {
#include "catalog/pg_type.h"
}

namespace winnow {
namespace {

std::string key_of(const Codec& codec, const Operand& operand) {
  if (operand.type == NAMEOID) return NameStr(*DatumGetName(operand.value));
  std::string buffer;
  return std::string(codec.to_bytes(operand.value, buffer));
}

// The least byte string above `key`.
std::string successor(const std::string& key) { return key + '\0'; }

Filter compare_bytes(FieldId field, Strategy strategy, std::string key) {
  switch (strategy) {
    case Strategy::Less:
      return terms_between(field, {}, std::move(key));
    case Strategy::LessOrEqual:
      return terms_between(field, {}, successor(key));
    case Strategy::GreaterOrEqual:
      return terms_from(field, std::move(key));
    case Strategy::Greater:
      return terms_from(field, successor(key));
    default:
      return has_any_term(field, {std::move(key)});
  }
}

}  // namespace

Filter compare_keyword_field(const IndexColumn& column, Strategy strategy, const Operand& operand) {
  const Codec codec = column.codec;
  const Oid collation = operand.collation;
  std::string key = key_of(codec, operand);
  if (strategy == Strategy::Equal ? codec.stored_equality_is_exact(collation)
                                  : codec.stored_order_is_sort_order(collation)) {
    return compare_bytes(column.field, strategy, std::move(key));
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
