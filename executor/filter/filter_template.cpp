#include "executor/filter/filter_template.hpp"

#include "am/values/conversion.hpp"

namespace winnow {

Condition TemplateLeaf::condition(NullableDatum datum) const {
  return {.fields = {field_ids.data(), static_cast<size_t>(field_count)},
          .searches_array = searches_array,
          .form = form,
          .strategy = strategy,
          .value_type = value_type,
          .collation = collation,
          .value = datum};
}

List* TemplateLeaf::values_among(const List* values) const {
  int end = value + (kind == Kind::IsNull ? 0 : 1);
  for (int i = 0; i < conversion_count; ++i) {
    end += ConversionFunction::find(conversions[i])->arity - 1;
  }
  return list_truncate(list_copy_tail(values, value), end - value);
}

List* make_junction(bool is_and, List* children) {
  if (children == NIL) return NIL;
  if (list_length(children) == 1) return static_cast<List*>(linitial(children));
  return to_list(TemplateJunction{is_and, children});
}

}  // namespace winnow
