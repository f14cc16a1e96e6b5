#include "am/analysis/value_strings.hpp"

#include <vector>

#include "am/analysis/text_datum.hpp"
#include "am/pg/scratch_memory.hpp"
#include "am/pg/versions.hpp"
#include "columnar/interrupts.hpp"
#include "text/analysis/string_list.hpp"

extern "C" {
#include "utils/array.h"
#include "utils/jsonb.h"
}

namespace winnow {
namespace {

void visit_elements(Datum array, const StringVisitor& visit) {
  ArrayIterator elements =
      pg_call([&] { return array_create_iterator(DatumGetArrayTypeP(array), 0, nullptr); });
  NullableDatum element;
  while (pg_call([&] { return array_iterate(elements, &element.value, &element.isnull); })) {
    check_interrupts();
    if (!element.isnull) visit(Utf8Datum(element.value).view(), {});
  }
}

// An array's elements have its own path.
void visit_json_strings(Datum jsonb, const StringVisitor& visit) {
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
        if (part.type == jbvString) visit(text(), scopes.back());
        break;
      default:
        break;
    }
  }
}

}  // namespace

void for_each_string_of(Datum value, TextShape shape, const StringVisitor& visit) {
  const ScratchMemory scratch;
  (shape == TextShape::Json ? visit_json_strings : visit_elements)(value, visit);
}

}  // namespace winnow
