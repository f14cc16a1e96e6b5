// What the planner tells an aggregate scan to compute.
//
// The scan's row is: the grouping keys, the values of GROUPING(), then each aggregate's partial
// state. A group may come in many rows, from each segment, partition and worker, and PostgreSQL's
// Finalize Aggregate above combines them. That node thus owns equality, HAVING and spilling.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "am/pg/boundary.hpp"
#include "am/pg/versions.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/pg_list.h"
}

namespace winnow {

// A position in the scan's list of expressions. In those, a CoerceToDomainValue is the field's
// value.
using ExpressionId = int32_t;
inline constexpr ExpressionId kNoExpression = -1;

// A fast field, or an expression of one.
struct KeySpec {
  int32_t field = -1;
  ExpressionId expression = kNoExpression;

  // A part of `expression` through which alone it reads the field, and whose equal results are
  // contiguous. If it takes a time zone, that holds only between the zone's transitions.
  ExpressionId bucket = kNoExpression;
  ExpressionId zone_name = kNoExpression;  // or else the session's zone
  int32_t bucket_has_zone = 0;
  int32_t bucket_is_floor = 0;  // it truncates the field, a timestamp

  bool operator==(const KeySpec&) const = default;
};

// Named for the partial state, which `sum` and `avg` of some types share.
enum class AggregateKind : int32_t {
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
  AggregateKind kind = AggregateKind::Count;
  KeySpec argument;
  int32_t filter = 0;  // a position in the scan's filters; the first, WHERE, always applies
  ExpressionId limit = kNoExpression;  // of a facet
  Oid type = InvalidOid;               // of the argument, or of its elements
  Oid collation = InvalidOid;
};

// Positions in custom_private.
enum AggregatePrivate : uint8_t {
  kPrivateIndex,       // an OidList of one
  kPrivateKeys,        // packed KeySpecs
  kPrivateAggregates,  // packed AggregateSpecs
  kPrivateSets,        // for each grouping set an IntList: a mask of its keys, then its GROUPING()s
  kPrivateFilters,     // each filter's template
  kPrivateRole,        // a ScanRole
};

enum class ScanRole : uint8_t {
  Partial,  // other partitions or processes add to its groups
  Sole,     // a node combines its rows, and no others
  Final,    // no node combines the rows, so the scan adds up its counts
};

// Positions in custom_exprs.
enum AggregateExpressions : uint8_t {
  kExpressionsOfFields,
  kExpressionsOfFilters,  // each filter's values
};

// Plain structs as a node that can be copied and sent to a worker. This may raise.
template <class T>
Const* pack_specs(std::span<const T> specs) {
  static_assert(std::has_unique_object_representations_v<T> && alignof(T) <= VARHDRSZ);
  auto* bytes = static_cast<bytea*>(palloc(VARHDRSZ + specs.size_bytes()));
  SET_VARSIZE(bytes, VARHDRSZ + specs.size_bytes());
  std::memcpy(VARDATA(bytes), specs.data(), specs.size_bytes());
  return makeConst(BYTEAOID, -1, InvalidOid, -1, PointerGetDatum(bytes), false, false);
}

template <class T>
std::span<const T> unpack_specs(const List* custom_private, AggregatePrivate position) {
  auto* bytes = DatumGetPointer(list_nth_node(Const, custom_private, position)->constvalue);
  return {reinterpret_cast<const T*>(VARDATA(bytes)), (VARSIZE(bytes) - VARHDRSZ) / sizeof(T)};
}

}  // namespace winnow
