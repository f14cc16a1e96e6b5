#include "am/values/datum.hpp"

#include "am/pg/versions.hpp"

extern "C" {
#include "utils/array.h"
#include "utils/lsyscache.h"
}

namespace winnow {

std::string_view text_bytes(Datum value) {
  auto* text = reinterpret_cast<varlena*>(DatumGetPointer(value));
  if (VARATT_IS_COMPRESSED(text) || VARATT_IS_EXTERNAL(text)) {
    text = pg_call([&] { return pg_detoast_datum_packed(text); });
  }
  return {VARDATA_ANY(text), VARSIZE_ANY_EXHDR(text)};
}

ArrayElements ArrayElements::of(Datum array) {
  return pg_call([&] {
    ArrayType* const flat = DatumGetArrayTypeP(array);
    int16 length = 0;
    bool by_value = false;
    char alignment = 0;
    get_typlenbyvalalign(ARR_ELEMTYPE(flat), &length, &by_value, &alignment);

    Datum* values = nullptr;
    bool* is_null = nullptr;
    int count = 0;
    deconstruct_array(flat, ARR_ELEMTYPE(flat), length, by_value, alignment, &values, &is_null,
                      &count);
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      if (!is_null[i]) values[kept++] = values[i];
    }
    return ArrayElements{ARR_ELEMTYPE(flat), {values, static_cast<size_t>(kept)}, kept < count};
  });
}

}  // namespace winnow
