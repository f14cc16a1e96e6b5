// Bounds a formula for one doc, or for a range of them by the zone maps.
#pragma once

#include <bit>
#include <cfloat>
#include <optional>
#include <vector>

#include "am/segment/segment.hpp"
#include "am/values/index_columns.hpp"
#include "columnar/bounds.hpp"
#include "executor/search/formula_plan.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

// Of a type that has an Integer field.
Bounds bounds_of_stored(ValueType type, int64_t stored);

// Of a numeric as a Keyword field stores it.
Bounds bounds_of_numeric(std::string_view stored);

class Formula {
 public:
  Formula(PlanState* scan, const FormulaPlan& plan, const IndexColumns& columns);

  // Evaluates the values, unless that has been done since the last restart().
  void read_values();
  void restart() { values_.clear(); }

 private:
  friend class SegmentFormula;

  struct Value {
    Bounds number;
    std::optional<std::string> term;
  };

  PlanState* scan_;
  FormulaPlan plan_;
  const IndexColumns& columns_;
  std::vector<ExprState*> states_;  // null for a constant
  std::vector<Value> values_;

  // Positions of steps, by how often their results change.
  std::vector<int> by_segment_;
  std::vector<int> by_doc_;
  std::vector<int> by_score_;
};

class SegmentFormula {
 public:
  SegmentFormula(Formula& formula, const Segment& segment);

  void move_to(DocId doc);
  void move_to(DocId begin, DocId end);

  // Null unless it reads one field. It can then stand for all docs with some values, or a NULL.
  Column* only_column() { return inputs_.size() == 1 ? &inputs_.front().column : nullptr; }
  void move_to_values(std::optional<IntegerRange> stored);

  // For the docs that it is on, if their scores lie in this range.
  const Bounds& result(float low, float high);

  // No doc that it is on has a result that `is_wanted` with a lower score than this.
  float least_score(auto is_wanted) {
    constexpr uint32_t kPrecision = 1 << 15;  // of the 23 bits of a float's fraction
    if (is_wanted(result(0, 0))) return 0;
    uint32_t unwanted = 0;
    for (auto wanted = std::bit_cast<uint32_t>(FLT_MAX); wanted - unwanted > kPrecision;) {
      const uint32_t middle = unwanted + (wanted - unwanted) / 2;
      (is_wanted(result(0, std::bit_cast<float>(middle))) ? wanted : unwanted) = middle;
    }
    return std::bit_cast<float>(unwanted + 1);
  }

 private:
  struct Input {
    int step;
    FieldId field;
    ValueType type;
    Column column;
    std::vector<std::pair<int64_t, Bounds>> numerics;  // some ordinals' values, by their low bits
  };

  Bounds value_of(Input& input, int64_t stored);
  Bounds values_of(Input& input, IntegerRange stored);
  Bounds place_of(const Formula::Value& value, FieldId field) const;
  void run(std::span<const int> steps);

  const Formula& formula_;
  const Segment& segment_;
  std::vector<Input> inputs_;
  std::vector<Bounds> results_;
  std::vector<int> scores_;  // the steps that are the score
};

}  // namespace winnow
