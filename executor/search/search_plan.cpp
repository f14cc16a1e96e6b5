#include "executor/search/search_plan.hpp"

namespace winnow {

List* SortKey::to_list() const {
  return list_make5_int(static_cast<int>(kind), descending, nulls_first, field,
                        static_cast<int>(collation));
}

SortKey SortKey::from_list(const List* list) {
  return {.kind = static_cast<Kind>(list_nth_int(list, 0)),
          .descending = list_nth_int(list, 1) != 0,
          .nulls_first = list_nth_int(list, 2) != 0,
          .field = static_cast<FieldId>(list_nth_int(list, 3)),
          .collation = static_cast<Oid>(list_nth_int(list, 4))};
}

// Expressions go in custom_exprs, where the planner finishes them and finds their parameters.
void SearchPlan::store_in(CustomScan* node) const {
  List* numbers =
      list_make5_int(static_cast<int>(index), column_count, batch_percent, batch_extra, floor_id);
  node->custom_private = list_make5(numbers, filter, score_fields, keys, key_inputs);
  node->custom_exprs = list_make5(values, recheck, score_calls, key_expressions, limits);
}

SearchPlan SearchPlan::of(const CustomScan* node) {
  const auto part = [](const List* list, int n) { return static_cast<List*>(list_nth(list, n)); };
  const List* numbers = part(node->custom_private, 0);
  return {.index = static_cast<Oid>(list_nth_int(numbers, 0)),
          .column_count = list_nth_int(numbers, 1),
          .filter = part(node->custom_private, 1),
          .values = part(node->custom_exprs, 0),
          .recheck = part(node->custom_exprs, 1),
          .score_calls = part(node->custom_exprs, 2),
          .score_fields = part(node->custom_private, 2),
          .keys = part(node->custom_private, 3),
          .key_expressions = part(node->custom_exprs, 3),
          .key_inputs = part(node->custom_private, 4),
          .limits = part(node->custom_exprs, 4),
          .batch_percent = list_nth_int(numbers, 2),
          .batch_extra = list_nth_int(numbers, 3),
          .floor_id = list_nth_int(numbers, 4)};
}

}  // namespace winnow
