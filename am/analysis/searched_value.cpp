#include "am/analysis/searched_value.hpp"

#include "am/analysis/value_strings.hpp"
#include "text/analysis/string_list.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
}

namespace winnow {

TextShape shape_of_type(Oid type) {
  if (type == TEXTOID) return TextShape::Plain;
  type = getBaseType(type);
  if (type == JSONBOID) return TextShape::Json;
  const Oid element = get_element_type(type);
  return OidIsValid(element) && IsBinaryCoercible(element, TEXTOID) ? TextShape::Array
                                                                    : TextShape::Plain;
}

TextShape shape_of_first_argument(const FmgrInfo* function) {
  return pg_call([&] {
    Oid* types = nullptr;
    int count = 0;
    get_func_signature(function->fn_oid, &types, &count);
    return shape_of_type(types[0]);
  });
}

SearchedValue::SearchedValue(Datum value, TextShape shape) {
  if (shape == TextShape::Plain) {
    plain_.emplace(value);
    return;
  }
  StringListWriter list;
  for_each_string_of(value, shape, std::bind_front(&StringListWriter::add, &list));
  list_ = list.finish();
}

}  // namespace winnow
