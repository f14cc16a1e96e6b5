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

inline constexpr int32_t kNoField = -1;

// A fast field, or an expression of one or of none. The value of the scan's `unnested_field` is an
// element.
struct KeySpec {
  void fields(auto& visit) {
    visit(field, expression, bucket, zone_name, bucket_has_zone, bucket_is_floor);
  }

  int32_t field = kNoField;
  ExpressionId expression = kNoExpression;

  // A function of the field whose result decides that of `expression`, and whose equal results are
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
  IntegerSum,
  IntegerAverage,
  BigintSum,
  Minimum,
  Maximum,
  Float4Sum,
  Float8Sum,
  FloatAverage,
  NumericSum,
  Facet,
  ElementFacet,  // from the postings of each element
  ValueCounts,   // see value_counts.hpp
};

// How an aggregate's argument reaches its state.
enum class ArgumentSource : uint8_t {
  None,
  Measure,  // each doc's stored value is added
  Folded,   // it becomes one more key, and each distinct value is added with its count
  Fixed,    // it is the same for all docs of a tally, and is added with their count
};

// An aggregate over a CASE has one of these for each arm, all with the same `column`.
struct AggregateSpec {
  void fields(auto& visit) {
    visit(kind, column, source, argument, filter, limit, type, collation);
  }

  AggregateKind kind = AggregateKind::Count;
  int32_t column = 0;  // in the scan's row
  ArgumentSource source = ArgumentSource::None;
  KeySpec argument;
  int32_t filter = 0;  // a position in the scan's filters; the first, WHERE, always applies
  ExpressionId limit = kNoExpression;  // of a facet
  Oid type = InvalidOid;               // of the argument, or of its elements
  Oid collation = InvalidOid;
};

// A condition on one field that no filter answers. It is evaluated for each distinct value of the
// visible docs that pass its filter and that filter's earlier tests, so for no other row's.
struct TestSpec {
  void fields(auto& visit) { visit(filter, condition); }

  int32_t filter;
  KeySpec condition;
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
    visit(index, role, unnested_field, keys, aggregates, sets, filters, tests);
    visit.expressions(expressions, filter_values);
  }

  // Whether the key has one value for all docs of a tally.
  bool is_fixed(const KeySpec& key) const {
    return key.field == kNoField || key.field == unnested_field;
  }

  Oid index;
  ScanRole role;
  int32_t unnested_field = kNoField;  // a keyword array: a row counts once for each element
  std::span<const KeySpec> keys;
  std::span<const AggregateSpec> aggregates;
  std::span<const GroupingSetSpec> sets;
  List* expressions;  // by ExpressionId

  // For WHERE and then each FILTER, as in Pushdown.
  List* filters;
  List* filter_values;
  std::span<const TestSpec> tests;
};

}  // namespace winnow
