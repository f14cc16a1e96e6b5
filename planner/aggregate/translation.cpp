#include "planner/aggregate/translation.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "am/analysis/search_catalog.hpp"
#include "am/pg/data_errors.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "executor/filter/filter_template.hpp"
#include "planner/aggregate/choices.hpp"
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
#include "utils/typcache.h"
}

namespace winnow {
namespace {

// The planner takes an expression to have as many values as its column. A histogram has far fewer.
constexpr double kUsualBuckets = 200;

// Counting by one key reads the packed codes, at this share of the cost of reading values.
constexpr double kCountingShare = 0.4;

// Each arm of a CASE is one more pass over the matches.
constexpr int kMostArms = 32;

struct Translation {
  PlannerInfo* root;
  const UsableIndex* index;
  double matches;

  bool has_keys;
  bool has_extra_rows;
  int32_t unnested_field = kNoField;

  List* expressions;
  List* aggregates;  // of AggregateSpec
  List* tests;       // of TestSpec
  List* conditions;  // for each filter but the first, a List of those that it joins by AND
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
  } else if (const SearchCatalog* catalog = search_catalog();
             catalog != nullptr && aggregate == catalog->value_counts_aggregate) {
    return AggregateKind::ValueCounts;
  }
  return std::nullopt;
}

bool is_never_null(const Translation& translation, Node* expression) {
  if (IsA(expression, Const)) return !castNode(Const, expression)->constisnull;
  if (!IsA(expression, Var)) return false;
  RelOptInfo* table = translation.index->info->rel;
  return WINNOW_COLUMN_IS_NOT_NULL(translation.root, table, castNode(Var, expression)->varattno);
}

bool is_exact_filter(const Translation& translation, void* condition) {
  return pg_entry([&] {
    return push_down_exactly(translation.root, *translation.index, as_expr(condition)).has_value();
  });
}

// What it costs to hand on, or to test, each distinct value of a key.
Cost cost_by_value(const Translation& translation, Node* value, const KeySpec& key) {
  PlannerInfo* root = translation.root;
  Node* const field =
      as_node(list_nth_node(TargetEntry, translation.index->info->indextlist, key.field)->expr);
  const double distinct =
      estimate_num_groups(root, lappend(NIL, field), translation.matches, nullptr, nullptr);
  QualCost evaluation{};
  if (key.expression != kNoExpression) cost_qual_eval_node(&evaluation, value, root);
  return (cpu_tuple_cost + evaluation.per_tuple) *
         (key.bucket == kNoExpression ? distinct : std::min(distinct, kUsualBuckets));
}

bool add_test(Translation* translation, int32_t filter, Node* condition) {
  TestSpec test{.filter = filter};
  if (!translate_key(*translation->index, condition, &translation->expressions, &test.condition)) {
    return false;
  }
  translation->tests = append_copy(translation->tests, test);
  translation->cost += column_read_cost(translation->matches) +
                       cost_by_value(*translation, condition, test.condition);
  return true;
}

// The order in which a scan would evaluate these RestrictInfos: a policy's first, then by cost.
List* in_evaluation_order(PlannerInfo* root, const List* clauses) {
  const auto rank = [root](RestrictInfo* clause) {
    QualCost cost;
    cost_qual_eval_node(&cost, as_node(clause), root);
    return std::pair(clause->security_level, cost.per_tuple);
  };
  List* sorted = NIL;
  for (RestrictInfo* clause : items_of<RestrictInfo>(clauses)) {
    int place = list_length(sorted);
    while (place > 0 && rank(clause) < rank(list_nth_node(RestrictInfo, sorted, place - 1)))
      --place;
    sorted = list_insert_nth(sorted, place, clause);
  }
  return sorted;
}

bool add_element_tests(Translation* translation, const List* clauses) {
  for (RestrictInfo* clause :
       items_of<RestrictInfo>(in_evaluation_order(translation->root, clauses))) {
    Node* condition = rewrite_nodes(clause->clause, [](Node* node) {
      return IsA(node, Var) ? make_field_value(node) : nullptr;
    });
    if (!is_scan_constant(condition)) return false;
    const KeySpec element{.field = translation->unnested_field,
                          .expression = add_expression(&translation->expressions, condition)};
    translation->tests = append_copy(translation->tests, TestSpec{0, element});
  }
  return true;
}

bool translate_filter(Translation* translation, List* conditions, int32_t* filter) {
  if (conditions == NIL) return true;
  const int known = list_length(translation->conditions);
  *filter = 1 + add_expression(&translation->conditions, as_node(conditions));
  if (*filter <= known) return true;

  // With unnest, a test would also see the rows that have no element.
  const bool may_test = !translation->has_extra_rows && translation->unnested_field == kNoField;
  List* exact = NIL;
  for (Node* condition : items_of<Node>(conditions)) {
    if (is_exact_filter(*translation, condition)) {
      exact = lappend(exact, condition);
    } else if (!may_test || !add_test(translation, *filter, condition)) {
      return false;
    }
  }
  const std::optional<Pushdown> pushdown = pg_entry([&] {
    return push_down_exactly(translation->root, *translation->index,
                             pg_call([&] { return make_ands_explicit(exact); }));
  });
  if (!pushdown) return false;
  translation->filters = lappend(translation->filters, pushdown->filter);
  translation->filter_values = lappend(translation->filter_values, pushdown->values);
  translation->cost += column_read_cost(translation->matches * pushdown->condition_count);
  return true;
}

bool is_extreme(AggregateKind kind) {
  return kind == AggregateKind::Minimum || kind == AggregateKind::Maximum;
}

// Whether the state can be made from the column's stored values.
bool is_measure(const AggregateSpec& spec, const IndexColumn& column) {
  if (is_extreme(spec.kind)) {
    return pg_entry([&] { return column.codec.stored_order_is_sort_order(spec.collation); });
  }
  return spec.kind > AggregateKind::Count && spec.kind < AggregateKind::NumericSum;
}

// False unless the value reads at most one field.
bool translate_argument(Translation* translation, Node* value, AggregateSpec* spec) {
  const UsableIndex& index = *translation->index;
  if (is_extreme(spec->kind) &&
      !OidIsValid(lookup_type_cache(spec->type, TYPECACHE_CMP_PROC)->cmp_proc)) {
    return false;
  }
  const IndexColumn* column = scalar_column(index, value);
  if (translation->has_extra_rows && column == nullptr && !IsA(value, Const)) return false;
  spec->source = ArgumentSource::Fixed;
  if (is_scan_constant(value)) {
    spec->argument.expression = add_expression(&translation->expressions, value);
    return true;
  }
  if (!translate_key(index, value, &translation->expressions, &spec->argument)) return false;
  if (spec->argument.field == translation->unnested_field) return true;

  const bool is_measured = column != nullptr && is_measure(*spec, *column);
  spec->source = is_measured ? ArgumentSource::Measure : ArgumentSource::Folded;
  const bool only_counts = !is_measured && !translation->has_keys;
  translation->cost += column_read_cost(translation->matches * (only_counts ? kCountingShare : 1));
  if (!is_measured) translation->cost += cost_by_value(*translation, value, spec->argument);
  return true;
}

bool add_aggregate(Translation* translation, AggregateSpec spec, List* conditions) {
  if (!translate_filter(translation, conditions, &spec.filter)) return false;
  translation->aggregates = append_copy(translation->aggregates, spec);
  return true;
}

bool translate_facet(Translation* translation, const Aggref* aggregate, AggregateSpec* spec) {
  const UsableIndex& index = *translation->index;
  Node* const value = argument_of(aggregate, 0);
  Node* const limit = argument_of(aggregate, 1);
  if (!is_scan_constant(limit)) return false;
  spec->limit = add_expression(&translation->expressions, limit);

  const Oid element_type = get_base_element_type(spec->type);
  if (!OidIsValid(element_type)) return translate_argument(translation, value, spec);
  const IndexColumn* column = pg_entry([&] { return index.value_column(value); });
  if (translation->has_keys || column == nullptr ||
      !pg_entry([&] { return column->codec.has_elements_of(element_type); })) {
    return false;
  }
  spec->kind = AggregateKind::ElementFacet;
  spec->type = element_type;
  spec->argument.field = column->field;
  translation->cost += column_read_cost(index.info->tuples);  // it reads every element's postings
  // Postings tell elements apart by their bytes, and a row counts once for elements that are equal.
  return pg_entry([&] { return column->codec.stored_equality_is_exact(spec->collation); });
}

// Filters are faster than evaluating the value for each of its field's, and that than tests.
bool is_worth_splitting(const Translation& translation, Node* value, const List* arms) {
  const std::span all = items_of<Arm>(arms);
  List* unused = NIL;
  KeySpec key;
  return std::all_of(all.begin(), all.end(),
                     [&](const Arm* arm) {
                       return is_exact_filter(translation, make_ands_explicit(arm->conditions));
                     }) ||
         !translate_key(*translation.index, value, &unused, &key);
}

// A filter's values are evaluated once any row matches. So a test that not every row reaches may
// only have those whose errors can wait. The words of a search are always checked.
bool can_test_early(const Translation& translation, const List* arms, bool is_always_reached) {
  bool can_wait = true;
  for (const Arm* arm : items_of<Arm>(arms).subspan(is_always_reached ? 1 : 0)) {
    for (Expr* condition : items_of<Expr>(arm->own_conditions)) {
      const std::optional<Pushdown> exact = pg_entry(
          [&] { return push_down_exactly(translation.root, *translation.index, condition); });
      for_each_leaf(exact ? exact->filter : NIL, [&](const TemplateLeaf& leaf) {
        can_wait &= leaf.is_search() || only_computes(leaf.values_among(exact->values), nullptr);
      });
    }
  }
  return can_wait;
}

// Adds what the aggregate takes from the rows that meet the conditions, where `value` is its
// argument. `arms_left` limits how often that is split.
bool add_arms(Translation* translation, AggregateSpec spec, List* conditions, Node* value,
              int* arms_left) {
  if (spec.kind == AggregateKind::Count) {
    if (is_never_null(*translation, value)) return add_aggregate(translation, spec, conditions);
    if (pg_entry([&] { return translation->index->any_column(value); }) != nullptr) {
      Node* const is_present = make_null_test(value, IS_NOT_NULL);
      return add_aggregate(translation, spec, lappend(list_copy(conditions), is_present));
    }
  }
  const List* arms = split_choice(*translation->index, value);
  if (arms == NIL || list_length(arms) > *arms_left ||
      !is_worth_splitting(*translation, value, arms) ||
      !can_test_early(*translation, arms, conditions == NIL)) {
    return translate_argument(translation, value, &spec) &&
           add_aggregate(translation, spec, conditions);
  }
  *arms_left -= list_length(arms);
  for (const Arm* arm : items_of<Arm>(arms)) {
    if (arm->is_null && spec.kind != AggregateKind::ValueCounts) continue;
    List* const narrower = list_concat_copy(conditions, arm->conditions);
    if (!add_arms(translation, spec, narrower, arm->value, arms_left)) return false;
  }
  return true;
}

bool translate_aggregate(Translation* translation, const Aggref* aggregate, int column) {
  const std::optional<AggregateKind> kind = kind_of(aggregate->aggfnoid);
  if (!kind || aggregate->aggdistinct != NIL || aggregate->aggorder != NIL) return false;
  AggregateSpec spec{.kind = *kind, .column = column, .collation = aggregate->inputcollid};
  List* const conditions = make_ands_implicit(aggregate->aggfilter);
  if (aggregate->args == NIL) return add_aggregate(translation, spec, conditions);

  Node* const value = argument_of(aggregate, 0);
  spec.type = exprType(value);
  if (*kind == AggregateKind::Facet) {
    return translate_facet(translation, aggregate, &spec) &&
           add_aggregate(translation, spec, conditions);
  }
  int arms_left = kMostArms;
  return add_arms(translation, spec, conditions, value, &arms_left);
}

bool add_key(Translation* translation, Node* expression, KeySpec* key) {
  const UsableIndex& index = *translation->index;
  if (!translate_key(index, expression, &translation->expressions, key)) return false;
  if (!(*index.columns)[key->field].codec.traits().is_set()) return true;
  translation->cost += column_read_cost(index.info->tuples);
  const int32_t earlier = std::exchange(translation->unnested_field, key->field);
  return earlier == kNoField || earlier == key->field;
}

template <class T>
std::span<T> array_of(const List* items) {
  const std::span array(palloc_array(T, list_length(items)), list_length(items));
  std::ranges::transform(items_of<T>(items), array.begin(), [](const T* item) { return *item; });
  return array;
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
  if (!where.is_settled_by_rows) return nullptr;
  const MatchEstimate estimate = pg_entry([&] { return estimate_matches(root, index, where); });
  Translation translation{.root = root,
                          .index = &index,
                          .matches = estimate.matches,
                          .has_keys = request.key_count > 0,
                          .has_extra_rows = request.has_extra_rows,
                          .filters = lappend(NIL, where.filter),
                          .filter_values = lappend(NIL, where.values)};
  for (RestrictInfo* clause : items_of<RestrictInfo>(in_evaluation_order(root, where.remaining))) {
    if (!add_test(&translation, 0, as_node(clause->clause))) return nullptr;
  }

  const std::span keys(palloc_array(KeySpec, request.key_count), request.key_count);
  for (int i = 0; i < request.key_count; ++i) {
    Node* key = WINNOW_REMOVE_GROUP_NULLING(root, as_node(list_nth(target->exprs, i)));
    if (!add_key(&translation, key, &keys[i])) return nullptr;
  }
  if (!add_element_tests(&translation, request.element_conditions)) return nullptr;
  const int columns = list_length(target->exprs);
  for (int i = columns - list_length(request.aggregates); i < columns; ++i) {
    if (!translate_aggregate(&translation, list_nth_node(Aggref, target->exprs, i), i))
      return nullptr;
  }

  TableScan* scan = palloc0_object(TableScan);
  scan->table = table;
  scan->target = target;
  scan->parallel_safe =
      table->consider_parallel && is_parallel_safe(root, as_node(request.key_conditions));
  scan->plan = {.index = index.info->indexoid,
                .unnested_field = translation.unnested_field,
                .keys = keys,
                .aggregates = array_of<AggregateSpec>(translation.aggregates),
                .sets = request.sets,
                .expressions = translation.expressions,
                .filters = translation.filters,
                .filter_values = translation.filter_values,
                .tests = array_of<TestSpec>(translation.tests)};
  scan->only_counts = std::ranges::all_of(items_of<Aggref>(request.aggregates), [](Aggref* each) {
    return each->aggfnoid == F_COUNT_ || each->aggfnoid == F_COUNT_ANY;
  });
  set_costs(translation, estimate, request, keys, groups, scan);
  return scan;
}

}  // namespace

Node* argument_of(const Aggref* aggregate, int position) {
  return as_node(list_nth_node(TargetEntry, aggregate->args, position)->expr);
}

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
