#include "executor/filter/filter_template.hpp"

extern "C" {
#include "nodes/value.h"
}

namespace winnow {

TemplateLeaf TemplateLeaf::read(const List* node) {
  int position = 0;
  const auto next = [&] { return list_nth_int(node, position++); };
  TemplateLeaf leaf{.kind = static_cast<Kind>(next()),
                    .wanted = {next() != 0, next() != 0},
                    .form = static_cast<Condition::Form>(next()),
                    .strategy = static_cast<Strategy>(next()),
                    .searches_array = next() != 0,
                    .value_type = static_cast<Oid>(next()),
                    .collation = static_cast<Oid>(next()),
                    .value = next()};
  while (position < list_length(node)) {
    leaf.fields[leaf.field_count++] = static_cast<FieldId>(next());
  }
  return leaf;
}

List* TemplateLeaf::write() const {
  List* node = NIL;
  const auto add = [&](auto member) { node = lappend_int(node, static_cast<int>(member)); };
  add(kind);
  add(wanted.truth);
  add(wanted.or_null);
  add(form);
  add(strategy);
  add(searches_array);
  add(value_type);
  add(collation);
  add(value);
  for (int i = 0; i < field_count; ++i) add(fields[i]);
  return node;
}

Condition TemplateLeaf::condition(NullableDatum datum) const {
  return {.fields = {fields.data(), static_cast<size_t>(field_count)},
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
  return lcons(makeInteger(is_and ? 1 : 0), children);
}

bool is_conjunction(const List* junction) { return intVal(linitial(junction)) != 0; }

}  // namespace winnow
