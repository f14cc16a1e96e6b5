// Turns one segment's stored values into SQL values, and evaluates the scan's expressions on them.
#pragma once

#include <optional>
#include <vector>

#include "am/segment/segment.hpp"
#include "am/values/index_columns.hpp"
#include "columnar/buckets.hpp"
#include "executor/aggregate/aggregate_plan.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

// What stays the same from segment to segment.
struct AggregateContext {
  ScanState* node;
  Relation table;
  Relation index;
  std::shared_ptr<const IndexColumns> columns;
  List* expressions;          // an ExprState for each ExpressionId
  uint64_t heap_fetches = 0;  // beyond those for visibility
};

// Values are made in the current memory context.
class SegmentValues {
 public:
  SegmentValues(AggregateContext& context, const Segment& segment)
      : context_(&context), segment_(&segment), cursors_(segment.schema().size()) {}

  const Segment& segment() const { return *segment_; }
  const Codec& codec(int32_t field) const { return (*context_->columns)[field].codec; }

  // What keys of a keyword array stand for from now on. The term must last as long.
  void set_element(std::string_view term) { element_ = term; }

  // `stored` is ignored for a key that is fixed.
  NullableDatum key_value(const KeySpec& key, std::optional<int64_t> stored);
  NullableDatum evaluate(ExpressionId expression, NullableDatum field_value = {});

  // Whether a condition is true. It resets the node's per-tuple memory.
  bool holds(const KeySpec& condition, std::optional<int64_t> stored);

  // Valid until the next term of that field is asked for.
  std::string_view term(int32_t field, int64_t ordinal);
  std::optional<int64_t> ordinal(int32_t field, std::string_view term);

  // They use this object, and reset the node's per-tuple memory.
  std::optional<Buckets> buckets(const KeySpec& key);

 private:
  TermCursor& cursor(int32_t field);
  Datum restore(int32_t field, int64_t stored);

  AggregateContext* context_;
  const Segment* segment_;
  std::vector<std::optional<TermCursor>> cursors_;
  std::string_view element_;
};

}  // namespace winnow
