#include "am/scan/scan_keys.hpp"

#include "am/index/dictionary_check.hpp"
#include "am/pg/scratch_memory.hpp"
#include "am/values/condition.hpp"
#include "am/values/filter_algebra.hpp"

extern "C" {
#include "utils/rel.h"
}

namespace winnow {
namespace {

Filter filter_from_key(Relation index, const ScanKeyData& key, ConditionTranslator& translator) {
  const auto field = static_cast<FieldId>(key.sk_attno - 1);
  if ((key.sk_flags & SK_SEARCHNULL) != 0) return is_null(field);
  if ((key.sk_flags & SK_SEARCHNOTNULL) != 0) return is_not_null(field);

  const bool is_array = (key.sk_flags & SK_SEARCHARRAY) != 0;
  return translator.translate(
      {.fields = {&field, 1},
       .form = is_array ? Condition::Form::AnyValue : Condition::Form::Plain,
       .strategy = static_cast<Strategy>(key.sk_strategy),
       .value_type = OidIsValid(key.sk_subtype) ? key.sk_subtype : index->rd_opcintype[field],
       .collation = key.sk_collation,
       .value = {key.sk_argument, (key.sk_flags & SK_ISNULL) != 0}},
      Wanted{});
}

}  // namespace

KeyFilter filter_from_keys(Relation index, std::span<const ScanKeyData> keys) {
  const ScratchMemory scratch;
  const std::shared_ptr<const IndexColumns> columns = IndexColumns::of(index);
  ConditionTranslator translator(*columns);
  std::vector<Filter> filters;
  filters.reserve(keys.size());
  for (const ScanKeyData& key : keys) filters.push_back(filter_from_key(index, key, translator));
  KeyFilter result{all_of(std::move(filters)), translator.exact()};
  check_dictionaries(index, result.filter);
  return result;
}

}  // namespace winnow
