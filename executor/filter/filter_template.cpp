#include "executor/filter/filter_template.hpp"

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

List* make_junction(bool is_and, List* children) {
  if (children == NIL) return NIL;
  if (list_length(children) == 1) return static_cast<List*>(linitial(children));
  return to_list(TemplateJunction{is_and, children});
}

}  // namespace winnow
