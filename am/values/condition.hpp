// Turns one SQL condition on an index's columns into a Filter, keeping SQL's third truth value.
#pragma once

#include <span>

#include "am/segment/filter.hpp"
#include "am/values/index_columns.hpp"
#include "am/values/operator_class.hpp"

namespace winnow {

// Which results of a condition let a row through. WHERE wants true; under NOT it wants false, and
// under IS NOT TRUE false or NULL.
struct Wanted {
  Wanted negated() const { return {!truth, or_null}; }

  bool truth = true;
  bool or_null = false;
};

class KeyList;

// `column op value`, in one of these forms.
struct Condition {
  enum class Form : uint8_t {
    Plain,
    AnyValue,     // column op ANY(value)
    AllValues,    // column op ALL(value)
    NotDistinct,  // column IS NOT DISTINCT FROM value
    AnyElement,   // value = ANY(column)
    AnyKey,       // column = ANY(subquery), whose rows are `keys`
  };

  std::span<const FieldId> fields;  // one, but for a search of an ARRAY[...]
  bool searches_array = false;
  Form form = Form::Plain;
  Strategy strategy = Strategy::Equal;
  Oid value_type = InvalidOid;  // the operator's right type
  Oid collation = InvalidOid;
  NullableDatum value{};
  const KeyList* keys = nullptr;
};

// It allocates in the current memory context, but its Filters own all that they need.
class ConditionTranslator {
 public:
  explicit ConditionTranslator(const IndexColumns& columns) : columns_(columns) {}

  // Every row on which the condition has a wanted result, and if exact() no others.
  Filter translate(const Condition& condition, Wanted wanted);

  // Of all the Filters so far.
  bool exact() const { return exact_; }

 private:
  const IndexColumns& columns_;
  bool exact_ = true;
};

}  // namespace winnow
