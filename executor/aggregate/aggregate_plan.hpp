// What the planner tells an aggregate scan to compute.
//
// The scan's row is: the grouping keys, the values of GROUPING(), then each aggregate's partial
// state. A group may come in many rows, from each segment, partition and worker, and PostgreSQL's
// Finalize Aggregate above combines them. That node thus owns equality, HAVING and spilling.
#pragma once

#include "am/pg/versions.hpp"
#include "executor/plan_fields.hpp"

namespace winnow {

// A position in the scan's list of expressions. In those, a CoerceToDomainValue is the field's
// value.
using ExpressionId = int32_t;
inline constexpr ExpressionId kNoExpression = -1;

// A fast field, or an expression of one.
struct KeySpec {
  void fields(auto& visit) {
    visit(field, expression, bucket, zone_name, bucket_has_zone, bucket_is_floor);
  }

  int32_t field = -1;
  ExpressionId expression = kNoExpression;

  // A part of `expression` through which alone it reads the field, and whose equal results are
  // contiguous. If it takes a time zone, that holds only between the zone's transitions. Without
  // an `expression`, the key is some timestamp of the bucket, and no timestamp can make it fail.
  ExpressionId bucket = kNoExpression;
  ExpressionId zone_name = kNoExpression;  // or else the session's zone
  bool bucket_has_zone = false;
  bool bucket_is_floor = false;  // it truncates the field, a timestamp

  bool operator==(const KeySpec&) const = default;
};

// Named for the partial state, which `sum` and `avg` of some types share.
enum class AggregateKind : uint8_t {
  Count,
  // From a measure of the argument.
  IntegerSum,
  IntegerAverage,
  BigintSum,
  Minimum,
  Maximum,
  Float4Sum,
  Float8Sum,
  FloatAverage,
  // Folded from the count of each distinct argument, which becomes one more key.
  NumericSum,
  CollatedMinimum,
  CollatedMaximum,
  Facet,
  // From the postings of each element.
  ElementFacet,
};

constexpr bool is_folded(AggregateKind kind) {
  return kind >= AggregateKind::NumericSum && kind <= AggregateKind::Facet;
}

struct AggregateSpec {
  void fields(auto& visit) { visit(kind, argument, filter, limit, type, collation); }

  AggregateKind kind = AggregateKind::Count;
  KeySpec argument;
  int32_t filter = 0;  // a position in the scan's filters; the first, WHERE, always applies
  ExpressionId limit = kNoExpression;  // of a facet
  Oid type = InvalidOid;               // of the argument, or of its elements
  Oid collation = InvalidOid;
};

struct GroupingSetSpec {
  void fields(auto& visit) { visit(keys, groupings); }

  uint32_t keys;    // a bit for each of the scan's keys
  List* groupings;  // the value of each GROUPING(), as integers
};

enum class ScanRole : uint8_t {
  Partial,  // other partitions or processes add to its groups
  Sole,     // a node combines its rows, and no others
  Final,    // no node combines the rows, so the scan adds up its counts
};

struct AggregatePlan {
  void fields(auto& visit) {
    visit(index, role, keys, aggregates, sets, filters);
    visit.expressions(expressions, filter_values);
  }

  Oid index;
  ScanRole role;
  std::span<const KeySpec> keys;
  std::span<const AggregateSpec> aggregates;
  std::span<const GroupingSetSpec> sets;
  List* expressions;  // by ExpressionId

  // For WHERE and then each FILTER, as in Pushdown.
  List* filters;
  List* filter_values;
};

}  // namespace winnow
