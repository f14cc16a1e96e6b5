#include "planner/aggregate/translation.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "am/pg/expressions.hpp"
#include "planner/aggregate/key_translation.hpp"
#include "planner/cost/scan_cost.hpp"
#include "planner/join/key_joins.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_attribute.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

// A group comes in a row from each segment that has it.
constexpr double kUsualSegments = 4;

// The planner takes an expression to have as many values as its column. A histogram has far fewer.
constexpr double kUsualBuckets = 200;

// Counting by one key reads the packed codes, at this share of the cost of reading values.
constexpr double kCountingShare = 0.4;

struct Translation {
  PlannerInfo* root;
  const UsableIndex* index;
  double matches;

  List* expressions;
  List* conditions;  // a FILTER for each filter but the first
  List* filters;
  List* filter_values;
  Cost cost;  // beyond finding the matches and grouping them
};

std::optional<AggregateKind> kind_of(Oid aggregate) {
  switch (aggregate) {
    case F_COUNT_:
    case F_COUNT_ANY:
      return AggregateKind::Count;
    case F_SUM_INT2:
    case F_SUM_INT4:
      return AggregateKind::IntegerSum;
    case F_AVG_INT2:
    case F_AVG_INT4:
      return AggregateKind::IntegerAverage;
    case F_SUM_INT8:
    case F_AVG_INT8:
      return AggregateKind::BigintSum;
    case F_SUM_FLOAT4:
      return AggregateKind::Float4Sum;
    case F_SUM_FLOAT8:
      return AggregateKind::Float8Sum;
    case F_AVG_FLOAT4:
    case F_AVG_FLOAT8:
      return AggregateKind::FloatAverage;
    case F_SUM_NUMERIC:
    case F_AVG_NUMERIC:
      return AggregateKind::NumericSum;
    case F_BOOL_AND:
    case F_EVERY:
      return AggregateKind::Minimum;
    case F_BOOL_OR:
      return AggregateKind::Maximum;
    default:
      break;
  }
  const std::string_view name = get_func_name(aggregate);
  if (aggregate < FirstUnpinnedObjectId) {
    if (name == "min") return AggregateKind::Minimum;
    if (name == "max") return AggregateKind::Maximum;
  } else if (name == "facet" &&
             std::string_view(get_namespace_name(get_func_namespace(aggregate))) == "winnow") {
    return AggregateKind::Facet;
  }
  return std::nullopt;
}

Node* argument_of(const Aggref* aggregate, int position) {
  return as_node(list_nth_node(TargetEntry, aggregate->args, position)->expr);
}

bool is_never_null(const Translation& translation, Node* expression) {
  if (IsA(expression, Const)) return !castNode(Const, expression)->constisnull;
  if (!IsA(expression, Var)) return false;
  RelOptInfo* table = translation.index->info->rel;
  return WINNOW_COLUMN_IS_NOT_NULL(translation.root, table, castNode(Var, expression)->varattno);
}

// The condition of CASE WHEN condition THEN 1 END, which many ORMs write for want of FILTER.
Node* counted_case(const Translation& translation, Node* value) {
  if (!IsA(value, CaseExpr)) return nullptr;
  const CaseExpr* arms = castNode(CaseExpr, value);
  const CaseWhen* arm = linitial_node(CaseWhen, arms->args);
  const bool is_filter = arms->arg == nullptr && list_length(arms->args) == 1 &&
                         is_never_null(translation, as_node(arm->result)) &&
                         IsA(arms->defresult, Const) &&
                         castNode(Const, arms->defresult)->constisnull;
  return is_filter ? as_node(arm->expr) : nullptr;
}

// A condition that is true where the value is not NULL. Null if that is everywhere.
Node* presence_of(const Translation& translation, Node* value) {
  if (is_never_null(translation, value)) return nullptr;
  if (scalar_column(*translation.index, value) == nullptr) {
    if (Node* condition = counted_case(translation, value)) return condition;
  }
  return make_null_test(value, IS_NOT_NULL);
}

Expr* condition_of(const Translation& translation, const Aggref* aggregate) {
  if (aggregate->aggfnoid != F_COUNT_ANY) return aggregate->aggfilter;
  return as_expr(make_and_qual(as_node(aggregate->aggfilter),
                               presence_of(translation, argument_of(aggregate, 0))));
}

bool translate_filter(Translation* translation, Expr* condition, int32_t* filter) {
  if (condition == nullptr) return true;
  const int known = list_length(translation->conditions);
  *filter = 1 + add_expression(&translation->conditions, as_node(condition));
  if (*filter <= known) return true;

  const std::optional<Pushdown> pushdown = pg_entry(
      [&] { return push_down_exactly(translation->root, *translation->index, condition); });
  if (!pushdown) return false;
  translation->filters = lappend(translation->filters, pushdown->filter);
  translation->filter_values = lappend(translation->filter_values, pushdown->values);
  translation->cost += column_read_cost(translation->matches * pushdown->condition_count);
  return true;
}

bool translate_facet(Translation* translation, const Aggref* aggregate, bool has_keys,
                     AggregateSpec* spec) {
  const UsableIndex& index = *translation->index;
  Node* const value = argument_of(aggregate, 0);
  Node* const limit = argument_of(aggregate, 1);
  if (!is_scan_constant(limit)) return false;
  spec->limit = add_expression(&translation->expressions, limit);

  const Oid element_type = get_base_element_type(spec->type);
  if (!OidIsValid(element_type)) {
    return translate_key(index, value, &translation->expressions, &spec->argument);
  }
  const IndexColumn* column = pg_entry([&] { return index.value_column(value); });
  if (has_keys || column == nullptr || !is_keyword_type(element_type)) return false;
  spec->kind = AggregateKind::ElementFacet;
  spec->type = element_type;
  spec->argument.field = column->field;
  translation->cost += column_read_cost(index.info->tuples);  // it reads every element's postings
  // Postings tell elements apart by their bytes, and a row counts once for elements that are equal.
  return pg_entry([&] { return column->codec.stored_equality_is_exact(spec->collation); });
}

bool translate_measure(const UsableIndex& index, Node* value, AggregateSpec* spec) {
  const IndexColumn* column = scalar_column(index, value);
  if (column == nullptr) return false;
  spec->argument.field = column->field;
  if (spec->kind != AggregateKind::Minimum && spec->kind != AggregateKind::Maximum) return true;
  if (!pg_entry([&] { return column->codec.stored_order_is_sort_order(spec->collation); })) {
    spec->kind = spec->kind == AggregateKind::Minimum ? AggregateKind::CollatedMinimum
                                                      : AggregateKind::CollatedMaximum;
  }
  return true;
}

// What it costs to hand on each distinct value of an argument that is counted as a key.
Cost folding_cost(const Translation& translation, Node* value, const KeySpec& key) {
  const double distinct = estimate_num_groups(translation.root, lappend(NIL, value),
                                              translation.matches, nullptr, nullptr);
  return cpu_tuple_cost *
         (key.bucket == kNoExpression ? distinct : std::min(distinct, kUsualBuckets));
}

bool translate_aggregate(Translation* translation, const Aggref* aggregate, bool has_keys,
                         AggregateSpec* spec) {
  const std::optional<AggregateKind> kind = kind_of(aggregate->aggfnoid);
  if (!kind || aggregate->aggdistinct != NIL || aggregate->aggorder != NIL) return false;
  *spec = {.kind = *kind, .collation = aggregate->inputcollid};
  if (!translate_filter(translation, condition_of(*translation, aggregate), &spec->filter)) {
    return false;
  }
  if (*kind == AggregateKind::Count) return true;

  Node* const value = argument_of(aggregate, 0);
  spec->type = exprType(value);
  if (*kind == AggregateKind::Facet ? !translate_facet(translation, aggregate, has_keys, spec)
                                    : !translate_measure(*translation->index, value, spec)) {
    return false;
  }
  const bool only_counts = is_folded(spec->kind) && !has_keys;
  translation->cost += column_read_cost(translation->matches * (only_counts ? kCountingShare : 1));
  if (is_folded(spec->kind)) translation->cost += folding_cost(*translation, value, spec->argument);
  return true;
}

// At most how many groups the keys make, if one of them makes buckets.
double most_groups(const Translation& translation, std::span<const KeySpec> keys,
                   const List* expressions) {
  PlannerInfo* root = translation.root;
  double groups = 1;
  for (size_t i = 0; i < keys.size(); ++i) {
    Node* key =
        WINNOW_REMOVE_GROUP_NULLING(root, as_node(list_nth(expressions, static_cast<int>(i))));
    groups *=
        keys[i].bucket != kNoExpression
            ? kUsualBuckets
            : estimate_num_groups(root, lappend(NIL, key), translation.matches, nullptr, nullptr);
  }
  return groups;
}

void set_costs(const Translation& translation, const MatchEstimate& estimate,
               const AggregateRequest& request, std::span<const KeySpec> keys, double groups,
               TableScan* scan) {
  const auto set_count = static_cast<double>(request.sets.size());
  double keys_read = 0;
  for (const GroupingSetSpec& set : request.sets) {
    const int set_keys = std::popcount(set.keys);
    keys_read += set_keys == 1 && scan->only_counts ? kCountingShare : set_keys;
  }
  if (std::any_of(keys.begin(), keys.end(),
                  [](KeySpec key) { return key.bucket != kNoExpression; })) {
    groups = std::min(groups, most_groups(translation, keys, scan->target->exprs));
  }
  scan->rows = std::min(groups * kUsualSegments, estimate.matches * set_count);
  // As in PostgreSQL's own scans, workers share out the rows but not the cost of reading pages.
  // They also lack the leader's visibility cache, which usually spares it most of that.
  const Cost visibility = pg_entry(
      [&] { return visibility_cost(translation.root, *translation.index, estimate.matches); });
  const Cost row_checks = std::min(visibility, estimate.matches * cpu_tuple_cost);
  scan->startup = estimate.startup + visibility - row_checks;
  scan->run = estimate.run + translation.cost * set_count +
              column_read_cost(estimate.matches * keys_read) + scan->rows * cpu_tuple_cost +
              row_checks;
}

TableScan* translate_for_index(PlannerInfo* root, const AggregateRequest& request,
                               const UsableIndex& index, PathTarget* target, double groups) {
  RelOptInfo* table = index.info->rel;
  const List* joins = key_conditions_for(root, table, request.key_conditions);
  List* const clauses = list_concat_copy(table->baserestrictinfo, joins);
  const Pushdown where = pg_entry([&] { return push_down_clauses(root, index, clauses); });
  if (!enforces(where, joins)) return nullptr;
  if (where.remaining != NIL || where.recheck != NIL) return nullptr;
  const MatchEstimate estimate = pg_entry([&] { return estimate_matches(root, index, where); });
  Translation translation{.root = root,
                          .index = &index,
                          .matches = estimate.matches,
                          .filters = lappend(NIL, where.filter),
                          .filter_values = lappend(NIL, where.values)};

  const std::span keys(palloc_array(KeySpec, request.key_count), request.key_count);
  for (int i = 0; i < request.key_count; ++i) {
    Node* key = WINNOW_REMOVE_GROUP_NULLING(root, as_node(list_nth(target->exprs, i)));
    if (!translate_key(index, key, &translation.expressions, &keys[i])) return nullptr;
  }
  const int count = list_length(request.aggregates);
  const std::span aggregates(palloc_array(AggregateSpec, count), count);
  for (int i = 0; i < count; ++i) {
    const Aggref* aggregate =
        list_nth_node(Aggref, target->exprs, list_length(target->exprs) - count + i);
    if (!translate_aggregate(&translation, aggregate, !keys.empty(), &aggregates[i]))
      return nullptr;
  }

  TableScan* scan = palloc0_object(TableScan);
  scan->table = table;
  scan->target = target;
  scan->parallel_safe =
      table->consider_parallel && is_parallel_safe(root, as_node(request.key_conditions));
  scan->plan = {.index = index.info->indexoid,
                .keys = keys,
                .aggregates = aggregates,
                .sets = request.sets,
                .expressions = translation.expressions,
                .filters = translation.filters,
                .filter_values = translation.filter_values};
  scan->only_counts = std::all_of(aggregates.begin(), aggregates.end(), [](const auto& aggregate) {
    return aggregate.kind == AggregateKind::Count;
  });
  set_costs(translation, estimate, request, keys, groups, scan);
  return scan;
}

}  // namespace

std::optional<AggregateKind> partial_state_kind(Oid aggregate) { return kind_of(aggregate); }

TableScan* translate_request(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* table,
                             PathTarget* target, double groups) {
  return pg_entry([&] {
    TableScan* best = nullptr;
    for (const UsableIndex& index : usable_indexes(table)) {
      TableScan* scan =
          pg_call([&] { return translate_for_index(root, request, index, target, groups); });
      if (scan != nullptr &&
          (best == nullptr || scan->startup + scan->run < best->startup + best->run)) {
        best = scan;
      }
    }
    return best;
  });
}

}  // namespace winnow
