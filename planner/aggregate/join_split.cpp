#include "planner/aggregate/join_split.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "planner/aggregate/key_translation.hpp"
#include "planner/aggregate/translation.hpp"

extern "C" {
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type_d.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/placeholder.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

// A set of keys is a mask in an int.
constexpr int kMaxKeys = 31;

// What the joins make of a row of the table.
enum class Side : uint8_t {
  Kept,      // each joined row has one
  Nullable,  // an outer join may put NULLs in its place
  Tested,    // it only decides on others, in a semi or anti join
};

Side side_of(PlannerInfo* root, const RelOptInfo* table) {
  Side side = Side::Kept;
  for (const SpecialJoinInfo* join : items_of<SpecialJoinInfo>(root->join_info_list)) {
    const bool is_right = bms_overlap(table->relids, join->syn_righthand);
    if (is_right && (join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI)) {
      return Side::Tested;
    }
    if (is_right ||
        (join->jointype == JOIN_FULL && bms_overlap(table->relids, join->syn_lefthand))) {
      side = Side::Nullable;
    }
  }
  return side;
}

bool is_column_of(Node* node, const RelOptInfo* table) {
  return IsA(node, Var) && castNode(Var, node)->varno == static_cast<int>(table->relid);
}

bool reads_only(void* expression, const RelOptInfo* table) {
  return !any_node(expression, [&](Node* node) {
    return IsA(node, PlaceHolderVar) || (IsA(node, Var) && !is_column_of(node, table));
  });
}

// The expression as it is below the outer joins.
Node* without_nulling(void* expression) {
  return rewrite_nodes(expression, [](Node* node) -> Node* {
    if (!IsA(node, Var)) return nullptr;
    Var* column = static_cast<Var*>(copyObjectImpl(node));
    WINNOW_SET_NULLING_JOINS(column, nullptr);
    return as_node(column);
  });
}

bool reads(void* expression, const Var* column) {
  return any_node(expression, [&](Node* node) {
    return IsA(node, Var) && castNode(Var, node)->varno == column->varno &&
           castNode(Var, node)->varattno == column->varattno;
  });
}

bool is_of_column(const Aggref* aggregate) {
  return aggregate->args != NIL && IsA(strip_relabeling(argument_of(aggregate, 0)), Var);
}

Node* only_if(Node* condition, Node* value) {
  if (condition == nullptr) return value;
  return make_case(lappend(NIL, condition), lappend(NIL, value), nullptr);
}

Aggref* count_of_rows() {
  Aggref* count = makeNode(Aggref);
  count->aggfnoid = F_COUNT_;
  count->aggtype = count->aggtranstype = INT8OID;
  count->aggstar = true;
  count->aggkind = AGGKIND_NORMAL;
  count->location = -1;
  return count;
}

class Splitter {
 public:
  Splitter(PlannerInfo* root, RelOptInfo* table, bool only_counts)
      : root_(root), table_(table), side_(side_of(root, table)), only_counts_(only_counts) {}

  bool add_keys(const AggregateRequest& request);
  bool add_aggregate(const Aggref* aggregate, StateSource* source);
  StateSource leave_out(Node* state) {
    return {.value = add_input(make_constant(exprType(state), 0, true))};
  }
  bool finish(const AggregateRequest& request, Relids others, JoinSplit* split);

 private:
  bool suits_scan(const Aggref* aggregate, AggregateKind kind) const;
  Node* state_from_scan(Aggref* aggregate);
  Node* carry(Node* column);
  Node* weight();
  int add_input(Node* input) { return add_expression(&inputs_, input); }
  bool is_read_above(const Var* column, const Node* except) const;
  Node* sole_use(const Var* column, int key_count) const;

  PlannerInfo* root_;
  RelOptInfo* table_;
  Side side_;
  bool only_counts_;

  List* inputs_ = NIL;
  List* scan_aggregates_ = NIL;
  List* carried_ = NIL;
  GroupingFunc* marker_ = nullptr;  // NULL just where an outer join has found no row of the table
};

bool Splitter::add_keys(const AggregateRequest& request) {
  inputs_ = list_truncate(list_copy(request.partial_target->exprs), request.key_count);
  for (Node* key : items_of<Node>(inputs_)) {
    // A plan computes a constant afresh in each node, so a grouping set could not leave it out.
    if (request.sets.size() > 1 && pull_var_clause(key, PVC_RECURSE_PLACEHOLDERS) == NIL) {
      return false;
    }
  }
  inputs_ = list_concat(inputs_, request.other_columns);
  inputs_ = reinterpret_cast<List*>(WINNOW_REMOVE_GROUP_NULLING(root_, as_node(inputs_)));
  return !expression_returns_set(as_node(inputs_));
}

bool Splitter::suits_scan(const Aggref* aggregate, AggregateKind kind) const {
  if (only_counts_ || side_ == Side::Tested || !reads_only(aggregate->args, table_)) return false;
  // The row that an outer join adds has no state, so it must be one that adds nothing.
  const bool counts_nulls = kind == AggregateKind::Facet || kind == AggregateKind::ValueCounts;
  if (side_ == Side::Nullable && (!is_of_column(aggregate) || counts_nulls)) return false;
  const bool may_overflow = kind == AggregateKind::Float4Sum || kind == AggregateKind::Float8Sum ||
                            kind == AggregateKind::FloatAverage;
  if (aggregate->args == NIL || is_of_column(aggregate)) return !may_overflow;
  Node* const value = argument_of(aggregate, 0);
  return !may_overflow && !counts_nulls && (IsA(value, CaseExpr) || is_scan_constant(value));
}

Node* Splitter::carry(Node* column) {
  if (side_ == Side::Nullable) column = WINNOW_BELOW_OUTER_JOIN(root_, column);
  carried_ = list_append_unique(carried_, column);
  return column;
}

Node* Splitter::state_from_scan(Aggref* aggregate) {
  aggregate->aggno = aggregate->aggtransno = 0;  // so that equal calls are computed once
  scan_aggregates_ = list_append_unique(scan_aggregates_, aggregate);
  auto* state = static_cast<Aggref*>(copyObjectImpl(aggregate));
  mark_partial_aggref(state, AGGSPLIT_INITIAL_SERIAL);
  return carry(as_node(state));
}

// NULL in a row that only brings the states of another of the scan's passes.
Node* Splitter::weight() {
  Node* const one = make_constant(INT8OID, Int64GetDatum(1));
  if (side_ == Side::Tested) return one;
  Node* const count = state_from_scan(count_of_rows());
  if (side_ == Side::Kept) return count;
  if (marker_ == nullptr) {
    marker_ = makeNode(GroupingFunc);
    marker_->location = -1;
  }
  Node* const is_missing = make_null_test(carry(as_node(marker_)), IS_NULL);
  return make_case(lappend(NIL, is_missing), lappend(NIL, one), count);
}

bool Splitter::add_aggregate(const Aggref* aggregate, StateSource* source) {
  const std::optional<AggregateKind> kind = partial_state_kind(aggregate->aggfnoid);
  if (!kind || aggregate->aggdistinct != NIL || aggregate->aggorder != NIL) return false;
  if (*kind == AggregateKind::Facet && !is_scan_constant(argument_of(aggregate, 1))) return false;
  *source = {.kind = *kind, .collation = aggregate->inputcollid};
  Node* filter = as_node(aggregate->aggfilter);

  if (suits_scan(aggregate, *kind)) {
    Aggref below = *aggregate;
    if (reads_only(filter, table_)) {
      filter = nullptr;
    } else {
      below.aggfilter = nullptr;
    }
    Node* state = state_from_scan(castNode(Aggref, without_nulling(&below)));
    source->value = add_input(only_if(filter, state));
    return true;
  }

  Node* const value = aggregate->args != NIL ? argument_of(aggregate, 0) : nullptr;
  switch (*kind) {
    case AggregateKind::Count: {
      Node* const is_present = value != nullptr ? make_null_test(value, IS_NOT_NULL) : nullptr;
      source->value = add_input(only_if(filter, only_if(is_present, weight())));
      return true;
    }
    case AggregateKind::Minimum:
    case AggregateKind::Maximum:
      source->value = add_input(only_if(filter, value));
      return true;
    case AggregateKind::Facet:
      source->limit = add_input(only_if(filter, argument_of(aggregate, 1)));
      [[fallthrough]];
    case AggregateKind::IntegerSum:
    case AggregateKind::IntegerAverage:
    case AggregateKind::BigintSum:
    case AggregateKind::Float4Sum:
    case AggregateKind::Float8Sum:
    case AggregateKind::FloatAverage:
    case AggregateKind::NumericSum:
    case AggregateKind::ValueCounts:
      source->value = add_input(only_if(filter, value));
      source->weight = add_input(only_if(filter, weight()));
      return true;
    default:
      return false;
  }
}

// The arguments of an Aggref are read by the scan.
bool Splitter::is_read_above(const Var* column, const Node* except) const {
  for (Node* input : items_of<Node>(inputs_)) {
    if (input == except) continue;
    const List* parts = pull_var_clause(input, PVC_INCLUDE_AGGREGATES | PVC_RECURSE_PLACEHOLDERS);
    for (Node* part : items_of<Node>(parts)) {
      if (IsA(part, Var) && reads(part, column)) return true;
    }
  }
  return false;
}

Node* Splitter::sole_use(const Var* column, int key_count) const {
  for (int i = 0; i < key_count; ++i) {
    Node* key = as_node(list_nth(inputs_, i));
    if (!reads(key, column)) continue;
    const bool is_sole = !IsA(key, Var) && reads_only(key, table_) && !is_read_above(column, key);
    return is_sole ? without_nulling(key) : nullptr;
  }
  return nullptr;
}

bool Splitter::finish(const AggregateRequest& request, Relids others, JoinSplit* split) {
  if (contain_volatile_functions(as_node(inputs_)) || contain_subplans(as_node(inputs_))) {
    return false;
  }
  // From 16, WHERE t.n IS NULL reads the table at the outer join, which has a number of its own.
  const Relids readers =
      bms_add_members(bms_del_members(bms_add_range(nullptr, 1, root_->simple_rel_array_size - 1),
                                      root_->all_baserels),
                      others);
  // Such as a score. The scan has no row from which to compute it.
  for (PlaceHolderInfo* placeholder : items_of<PlaceHolderInfo>(root_->placeholder_list)) {
    if (!bms_equal(placeholder->ph_eval_at, table_->relids)) continue;
    const bool is_input = any_node(inputs_, [&](Node* node) {
      return IsA(node, PlaceHolderVar) && castNode(PlaceHolderVar, node)->phid == placeholder->phid;
    });
    if (is_input || bms_overlap(placeholder->ph_needed, readers)) return false;
  }

  List* keys = NIL;
  List* sole_uses = NIL;
  for (Node* node : items_of<Node>(table_->reltarget->exprs)) {
    if (!IsA(node, Var)) continue;
    Var* column = castNode(Var, node);
    const bool is_joined =
        bms_overlap(table_->attr_needed[column->varattno - table_->min_attr], readers);
    if (!is_joined && !is_read_above(column, nullptr)) continue;
    keys = lappend(keys, column);
    sole_uses = lappend(sole_uses, is_joined ? nullptr : sole_use(column, request.key_count));
  }
  if ((keys == NIL && !bms_is_empty(others)) || list_length(keys) > kMaxKeys) return false;

  GroupingSetSpec* set = palloc0_object(GroupingSetSpec);
  set->keys = (1U << list_length(keys)) - 1;
  AggregateRequest below = request_totals(root_, scan_aggregates_);
  below.key_count = list_length(keys);
  below.sets = {set, 1};
  below.has_extra_rows = true;
  if (marker_ != nullptr) {
    marker_->args = lappend(NIL, linitial(keys));
    set->groupings = lappend_int(NIL, 0);
    keys = lappend(keys, marker_);
  }
  below.partial_target->exprs = list_concat(keys, below.partial_target->exprs);
  set_pathtarget_cost_width(root_, below.partial_target);
  *split = {.inputs = inputs_, .below = below, .carried = carried_, .sole_uses = sole_uses};
  return true;
}

}  // namespace

bool split_request(PlannerInfo* root, const AggregateRequest& request, const Bitmapset* left_out,
                   RelOptInfo* table, Relids others, bool only_counts, JoinSplit* split) {
  Splitter splitter(root, table, only_counts);
  if (!splitter.add_keys(request)) return false;
  const int count = list_length(request.aggregates);
  const std::span partials = items_of<Node>(request.partial_target->exprs).last(count);
  const std::span states(palloc_array(StateSource, count), count);
  for (int i = 0; i < count; ++i) {
    if (bms_is_member(i, left_out)) {
      states[i] = splitter.leave_out(partials[i]);
    } else if (!splitter.add_aggregate(list_nth_node(Aggref, request.aggregates, i), &states[i])) {
      return false;
    }
  }
  if (!splitter.finish(request, others, split)) return false;
  split->states = states;
  return true;
}

Bitmapset* facets_of(const RelOptInfo* table, const AggregateRequest& request) {
  Bitmapset* facets = nullptr;
  for (int i = 0; i < list_length(request.aggregates); ++i) {
    Aggref* aggregate = list_nth_node(Aggref, request.aggregates, i);
    if (is_of_column(aggregate) && reads_only(aggregate, table) &&
        partial_state_kind(aggregate->aggfnoid) == AggregateKind::Facet) {
      facets = bms_add_member(facets, i);
    }
  }
  return facets;
}

}  // namespace winnow
