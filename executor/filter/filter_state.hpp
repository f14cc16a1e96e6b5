// Turns a planned filter and the current values of its expressions into a Filter.
#pragma once

#include <memory>

#include "am/segment/filter.hpp"
#include "am/values/index_columns.hpp"
#include "executor/filter/optional_keys.hpp"

extern "C" {
#include "nodes/execnodes.h"
struct ExplainState;
}

namespace winnow {

// For a Pushdown whose `values` are all Consts.
Filter constant_filter(const IndexColumns& columns, const List* filter, const List* values);

// A leaf whose value has failed, and the docs that come to test it.
struct FailedLeaf {
  const List* node;
  Filter reached;
};

// Its destructor calls nothing in PostgreSQL.
class FilterState {
 public:
  // When a value's error is raised. Until then its leaf passes every doc.
  enum class Errors : uint8_t {
    AtOnce,
    WhenReached,
    UnlessRowsAreHidden,  // and if they are, at once: the leaf may be what hides them
  };

  // Takes a Pushdown's `filter` and `values`, the latter as the finished plan has them. Make it in
  // BeginCustomScan. It evaluates nothing yet.
  FilterState(Relation index, List* filter, List* values, PlanState* parent);

  // Call before the first row and after each rescan, when parameters have their values. It uses
  // the per-tuple memory of `context`. The result lasts until the next call.
  const Filter& evaluate(ExprContext* context, Errors errors = Errors::UnlessRowsAreHidden);

  // If so, call the next for the visible docs that have passed this and all other conditions.
  bool has_errors() const { return !failed_.empty(); }
  void raise_errors_of(const Segment& segment, const Window& docs);

  // The same for a Pushdown that `is_settled_by_rows`, in a scan that rechecks nothing.
  const Filter& evaluate_exactly(ExprContext* context, Errors errors);

  const Filter& filter() const { return filter_; }

  // Whether both have one template and equal expressions.
  bool is_planned_like(const FilterState& other) const {
    return equal(template_, other.template_) && equal(values_, other.values_);
  }

  // Null if it has none. The filter is narrowed in place as they are read.
  OptionalKeys* optional_keys() { return optional_keys_.get(); }

  // Whether the last Filter passes only rows that meet the pushed clauses. If not, run `recheck`.
  bool exact() const { return exact_; }

  // The filter as EXPLAIN shows a condition, in the current memory context. Null if it has none.
  const char* describe(List* ancestors, ExplainState* explain) const;

 private:
  [[noreturn]] void raise(const FailedLeaf& leaf);

  Relation index_;
  std::shared_ptr<const IndexColumns> columns_;
  List* template_;
  List* values_;
  List* value_states_;
  PlanState* parent_;
  Filter filter_;
  std::vector<FailedLeaf> failed_;
  std::unique_ptr<OptionalKeys> optional_keys_;
  bool exact_ = true;
};

}  // namespace winnow
