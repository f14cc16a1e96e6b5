// An expression of the score and fast fields, in a form that can be bounded over many docs at once.
#pragma once

#include "executor/plan_fields.hpp"

namespace winnow {

// Every value is a double: a time, a date or an interval is in microseconds, a keyword or a uuid is
// its ordinal in the segment's dictionary, and an enum its OID.
struct FormulaStep {
  enum class Op : uint8_t {
    // These take no steps as arguments.
    Score,
    Field,      // `a`
    Value,      // the formula's value `a`
    TermPlace,  // where value `a` stands among the terms of field `b`
    AnyTruth,
    // These take the earlier steps `a`, `b` and `c`, as far as they need them.
    Convert,
    Negate,
    Absolute,
    Logarithm,
    Exponential,
    SquareRoot,
    RoundDown,
    RoundToNearest,
    Truncate,
    IsNull,
    Not,
    Add,
    Multiply,
    Divide,
    Power,
    Greatest,
    Coalesce,
    Hull,
    Less,
    Equal,
    And,
    AtLeast,
    Above,
    OtherThan,
    Choose,
  };

  // How PostgreSQL rounds the result, and where that overflows.
  enum class Type : uint8_t {
    Unchanged,
    Int2,
    Int4,
    Int8,
    Time,
    Float4,
    Float8,
    Numeric,
    SixDigits
  };

  void fields(auto& visit) { visit(op, type, a, b, c); }

  bool is_leaf() const { return op <= Op::AnyTruth; }

  Op op;
  Type type = Type::Unchanged;
  int a = 0;
  int b = 0;  // one that is not needed repeats `a`
  int c = 0;
};

struct FormulaPlan {
  void fields(auto& visit) {
    visit(steps);
    visit.expressions(values);
  }

  explicit operator bool() const { return !steps.empty(); }

  std::span<const FormulaStep> steps;  // the last yields the result
  List* values = NIL;                  // the same for all rows
};

}  // namespace winnow
