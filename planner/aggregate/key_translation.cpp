#include "planner/aggregate/key_translation.hpp"

#include "am/pg/expressions.hpp"
#include "planner/filter/leaf_matcher.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

struct FieldSearch {
  const UsableIndex* index;
  const IndexColumn* column;
  bool reads_more;
};

// Not an indexed expression, since the scan may have to read the array from a row.
const IndexColumn* unnested_column(const UsableIndex& index, Node* expression) {
  Node* const array = unnested_array(expression);
  if (array == nullptr || !IsA(strip_relabeling(array), Var)) return nullptr;
  const Oid type = exprType(expression);
  return pg_entry([&] {
    const IndexColumn* column = index.value_column(array);
    return column != nullptr && column->codec.has_elements_of(type) ? column : nullptr;
  });
}

Node* replace_field(Node* node, void* context) {
  auto* search = static_cast<FieldSearch*>(context);
  if (node == nullptr) return nullptr;
  const IndexColumn* column = scalar_column(*search->index, node);
  if (column == nullptr) column = unnested_column(*search->index, node);
  if (column != nullptr) {
    if (search->column != nullptr && search->column != column) search->reads_more = true;
    search->column = column;
    return make_field_value(node);
  }
  if (IsA(node, Var) || IsA(node, PlaceHolderVar)) search->reads_more = true;
  return expression_tree_mutator(node, WINNOW_TREE_MUTATOR(&replace_field), context);
}

// Whether the expression reads the field other than through `context`, an expression or null.
bool reads_field_outside(Node* node, void* context) {
  if (node == nullptr || equal(node, context)) return false;
  return IsA(node, CoerceToDomainValue) ||
         expression_tree_walker(node, WINNOW_TREE_WALKER(&reads_field_outside), context);
}

// A function that never decreases, or never increases, as one of its arguments grows.
struct MonotonicFunction {
  static constexpr int kNoZone = -2;
  static constexpr int kSessionZone = -1;

  Oid function;
  int argument;
  bool makes_buckets;  // its result is passed by value, and equal for many arguments
  int zone = kNoZone;  // or the argument that names it
};

constexpr MonotonicFunction kMonotonicFunctions[] = {
    {F_DATE_TRUNC_TEXT_TIMESTAMP, 1, true},
    {F_DATE_TRUNC_TEXT_TIMESTAMPTZ, 1, true, MonotonicFunction::kSessionZone},
    {F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, 1, true, 2},
    {F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, 1, true},
    {F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, 1, true},
    {F_DATE_TIMESTAMP, 0, true},
    {F_DATE_TIMESTAMPTZ, 0, true, MonotonicFunction::kSessionZone},
    {F_WIDTH_BUCKET_FLOAT8_FLOAT8_FLOAT8_INT4, 0, true},
    {F_WIDTH_BUCKET_NUMERIC_NUMERIC_NUMERIC_INT4, 0, true},
    {F_WIDTH_BUCKET_ANYCOMPATIBLE_ANYCOMPATIBLEARRAY, 0, true},
    {F_TIMEZONE_TEXT_TIMESTAMPTZ, 1, false, 0},
    {F_FLOAT8_INT2, 0, false},
    {F_FLOAT8_INT4, 0, false},
    {F_FLOAT8_INT8, 0, false},
    {F_FLOAT8_FLOAT4, 0, false},
    {F_FLOAT8_NUMERIC, 0, false},
    {F_NUMERIC_INT2, 0, false},
    {F_NUMERIC_INT4, 0, false},
    {F_NUMERIC_INT8, 0, false},
};

// Of the fields of a time, the year never starts again. Others stay the same for a period.
constexpr MonotonicFunction kFieldFunctions[] = {
    {F_DATE_PART_TEXT_TIMESTAMP, 1, true},
    {F_DATE_PART_TEXT_TIMESTAMPTZ, 1, true, MonotonicFunction::kSessionZone},
};

// extract() gives a numeric, which is not passed by value. Its older form gives a float.
Oid float_form_of(Oid function) {
  if (function == F_EXTRACT_TEXT_TIMESTAMP) return F_DATE_PART_TEXT_TIMESTAMP;
  return function == F_EXTRACT_TEXT_TIMESTAMPTZ ? F_DATE_PART_TEXT_TIMESTAMPTZ : function;
}

// The unit of date_trunc() within which that field of a time stays the same, or null.
const char* period_of(Node* field) {
  constexpr std::pair<const char*, const char*> kPeriods[] = {
      {"quarter", "month"}, {"month", "month"}, {"isoyear", "week"},
      {"week", "week"},     {"day", "day"},     {"dow", "day"},
      {"isodow", "day"},    {"doy", "day"},     {"hour", "hour"}};
  for (const auto& [name, period] : kPeriods) {
    if (names_field(field, name)) return period;
  }
  return nullptr;
}

const MonotonicFunction* monotonic_function(Node* node) {
  if (!IsA(node, FuncExpr)) return nullptr;
  const FuncExpr* call = castNode(FuncExpr, node);
  for (const MonotonicFunction& known : kFieldFunctions) {
    if (known.function != float_form_of(call->funcid)) continue;
    Node* const field = as_node(linitial(call->args));
    return names_field(field, "year") || period_of(field) != nullptr ? &known : nullptr;
  }
  for (const MonotonicFunction& known : kMonotonicFunctions) {
    if (known.function == call->funcid) return &known;
  }
  return nullptr;
}

struct Bucket {
  Node* call;
  bool has_zone;
  Node* zone_name;
};

// A call that makes buckets of the field, or of a monotonic conversion of it.
bool match_bucket(Node* node, Bucket* bucket) {
  *bucket = {.call = node};
  while (const MonotonicFunction* known = monotonic_function(node)) {
    if (known->makes_buckets != (node == bucket->call)) return false;
    const List* arguments = castNode(FuncExpr, node)->args;
    for (int i = 0; i < list_length(arguments); ++i) {
      Node* argument = as_node(list_nth(arguments, i));
      if (i != known->argument && reads_field_outside(argument, nullptr)) return false;
      if (i == known->zone) bucket->zone_name = argument;
    }
    if (known->zone != MonotonicFunction::kNoZone) bucket->has_zone = true;
    node = as_node(list_nth(arguments, known->argument));
  }
  return node != bucket->call && IsA(node, CoerceToDomainValue);
}

// What tells the call's buckets apart, and is passed by value.
FuncExpr* label_of(Node* bucket) {
  FuncExpr* call = castNode(FuncExpr, bucket);
  const Oid function = float_form_of(call->funcid);
  const bool has_zone = function == F_DATE_PART_TEXT_TIMESTAMPTZ;
  if (!has_zone && function != F_DATE_PART_TEXT_TIMESTAMP) return call;
  const char* period = period_of(as_node(linitial(call->args)));
  if (period == nullptr) return castNode(FuncExpr, make_call(function, FLOAT8OID, call->args));
  Node* const time = as_node(lsecond(call->args));
  List* arguments =
      lappend(lappend(NIL, make_constant(TEXTOID, CStringGetTextDatum(period))), time);
  return castNode(FuncExpr,
                  make_call(has_zone ? F_DATE_TRUNC_TEXT_TIMESTAMPTZ : F_DATE_TRUNC_TEXT_TIMESTAMP,
                            exprType(time), arguments));
}

bool truncates_field(const FuncExpr* bucket) {
  const Oid function = bucket->funcid;
  return (function == F_DATE_TRUNC_TEXT_TIMESTAMP || function == F_DATE_TRUNC_TEXT_TIMESTAMPTZ ||
          function == F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT) &&
         IsA(lsecond(bucket->args), CoerceToDomainValue);
}

// A bucket is evaluated for every value, so it is not looked for where evaluation is conditional.
bool find_bucket(Node* node, void* context) {
  if (node == nullptr || IsA(node, CaseExpr) || IsA(node, CoalesceExpr) || IsA(node, BoolExpr)) {
    return false;
  }
  return match_bucket(node, static_cast<Bucket*>(context)) ||
         expression_tree_walker(node, WINNOW_TREE_WALKER(&find_bucket), context);
}

}  // namespace

const IndexColumn* scalar_column(const UsableIndex& index, Node* expression) {
  const IndexColumn* column = pg_entry([&] { return index.value_column(expression); });
  if (column == nullptr || !column->codec.traits().has_column) return nullptr;
  // A cast that keeps the bytes, as from integer to oid, may still change the order.
  const Oid type = getBaseType(exprType(expression));
  return type == column->codec.base_type() || is_keyword_type(type) ? column : nullptr;
}

bool is_scan_constant(Node* expression) {
  return !contain_var_clause(expression) && !contain_volatile_functions(expression) &&
         !contain_subplans(expression);
}

ExpressionId add_expression(List** expressions, Node* expression) {
  for (int i = 0; i < list_length(*expressions); ++i) {
    if (equal(list_nth(*expressions, i), expression)) return i;
  }
  *expressions = lappend(*expressions, expression);
  return list_length(*expressions) - 1;
}

Node* unnested_array(Node* expression) {
  const bool is_unnest =
      IsA(expression, FuncExpr) && castNode(FuncExpr, expression)->funcid == F_UNNEST_ANYARRAY;
  return is_unnest ? as_node(linitial(castNode(FuncExpr, expression)->args)) : nullptr;
}

Node* make_field_value(const Node* like) {
  CoerceToDomainValue* value = makeNode(CoerceToDomainValue);
  value->typeId = exprType(like);
  value->typeMod = exprTypmod(like);
  value->collation = exprCollation(like);
  value->location = -1;
  return as_node(value);
}

bool translate_key(const UsableIndex& index, Node* expression, List** expressions, KeySpec* key) {
  FieldSearch search{.index = &index};
  Node* const of_value = replace_field(expression, &search);
  if (search.column == nullptr || search.reads_more) return false;
  *key = {.field = search.column->field};
  if (IsA(of_value, CoerceToDomainValue)) return true;
  if (!is_scan_constant(of_value) || expression_returns_set(of_value)) return false;
  key->expression = add_expression(expressions, of_value);

  const Codec& codec = search.column->codec;
  Bucket bucket{};
  if (codec.type() == ValueType::Keyword || codec.type() == ValueType::Enum ||
      codec.traits().is_set() || !find_bucket(of_value, &bucket) ||
      reads_field_outside(of_value, bucket.call)) {
    return true;
  }
  FuncExpr* const label = label_of(bucket.call);
  key->bucket = add_expression(expressions, as_node(label));
  key->bucket_has_zone = bucket.has_zone;
  key->bucket_is_floor = truncates_field(label);
  if (bucket.zone_name != nullptr) key->zone_name = add_expression(expressions, bucket.zone_name);
  return true;
}

}  // namespace winnow
