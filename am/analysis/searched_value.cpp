#include "am/analysis/searched_value.hpp"

#include <vector>

#include "am/pg/scratch_memory.hpp"
#include "am/pg/versions.hpp"
#include "columnar/interrupts.hpp"
#include "text/analysis/string_list.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

void add_elements(Datum array, StringListWriter& list) {
  ArrayIterator elements =
      pg_call([&] { return array_create_iterator(DatumGetArrayTypeP(array), 0, nullptr); });
  NullableDatum element;
  while (pg_call([&] { return array_iterate(elements, &element.value, &element.isnull); })) {
    check_interrupts();
    if (!element.isnull) list.add(Utf8Datum(element.value).view());
  }
}

// An array's elements have its own path.
void add_json_strings(Datum jsonb, StringListWriter& list) {
  JsonbIterator* parts = pg_call([&] { return JsonbIteratorInit(&DatumGetJsonbP(jsonb)->root); });
  std::vector<std::string> scopes(1);  // the root's, and the last key's in each open object
  std::string buffer;
  JsonbValue part;
  const auto text = [&] {
    return to_utf8({part.val.string.val, static_cast<size_t>(part.val.string.len)}, buffer);
  };
  for (;;) {
    check_interrupts();
    switch (pg_call([&] { return JsonbIteratorNext(&parts, &part, false); })) {
      case WJB_DONE:
        return;
      case WJB_BEGIN_OBJECT:
        scopes.emplace_back();
        break;
      case WJB_END_OBJECT:
        scopes.pop_back();
        break;
      case WJB_KEY:
        scopes.back() = scope_under(scopes[scopes.size() - 2], text());
        break;
      case WJB_VALUE:
      case WJB_ELEM:
        if (part.type == jbvString) list.add(text(), scopes.back());
        break;
      default:
        break;
    }
  }
}

}  // namespace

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
  const ScratchMemory scratch;
  StringListWriter list;
  (shape == TextShape::Json ? add_json_strings : add_elements)(value, list);
  list_ = list.finish();
}

}  // namespace winnow
