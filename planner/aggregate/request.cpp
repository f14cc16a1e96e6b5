#include "planner/aggregate/request.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/versions.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "parser/parse_oper.h"
}

namespace winnow {
namespace {

// A set of keys is a mask in an int, as the result of GROUPING() is.
constexpr int kMaxKeys = 31;

struct Outputs {
  List* keys;
  List* groupings;
  List* aggregates;
  List* other_columns;
};

bool find_outputs(Node* node, void* context) {
  auto* outputs = static_cast<Outputs*>(context);
  if (node == nullptr || list_member(outputs->keys, node)) return false;
  if (IsA(node, Aggref)) {
    outputs->aggregates = list_append_unique(outputs->aggregates, node);
    return find_outputs(as_node(castNode(Aggref, node)->aggdirectargs), context);
  }
  if (IsA(node, GroupingFunc)) {
    outputs->groupings = list_append_unique(outputs->groupings, node);
    return false;
  }
  if (IsA(node, Var) || IsA(node, PlaceHolderVar)) {
    outputs->other_columns = list_append_unique(outputs->other_columns, node);
    return false;
  }
  return expression_tree_walker(node, WINNOW_TREE_WALKER(&find_outputs), context);
}

// Rows of different grouping sets stay apart by a GROUPING() of every key.
GroupingFunc* grouping_of_all(List* keys, const List* key_refs) {
  GroupingFunc* grouping = makeNode(GroupingFunc);
  grouping->args = keys;
  grouping->refs = list_copy(key_refs);
  grouping->location = -1;
  return grouping;
}

GroupingSetSpec describe_set(const List* set, const List* key_refs, const List* groupings) {
  GroupingSetSpec description{};
  for (int i = 0; i < list_length(key_refs); ++i) {
    if (list_member_int(set, list_nth_int(key_refs, i))) description.keys |= 1U << i;
  }
  for (int g = 0; g < list_length(groupings); ++g) {
    const List* refs = list_nth_node(GroupingFunc, groupings, g)->refs;
    int value = 0;
    for (int i = 0; i < list_length(refs); ++i) {
      value = (value << 1) | (list_member_int(set, list_nth_int(refs, i)) ? 0 : 1);
    }
    description.groupings = lappend_int(description.groupings, value);
  }
  return description;
}

Index last_sort_group_ref(const List* target_list) {
  Index last = 0;
  for (int i = 0; i < list_length(target_list); ++i) {
    last = std::max(last, list_nth_node(TargetEntry, target_list, i)->ressortgroupref);
  }
  return last;
}

void add_groupings(PlannerInfo* root, const List* groupings, AggregateRequest* request) {
  Index ref = last_sort_group_ref(root->processed_tlist);
  for (int i = 0; i < list_length(groupings); ++i) {
    SortGroupClause* clause = makeNode(SortGroupClause);
    clause->tleSortGroupRef = ++ref;
    get_sort_group_operators(INT4OID, true, true, false, &clause->sortop, &clause->eqop, nullptr,
                             &clause->hashable);
    request->group_clause = lappend(request->group_clause, clause);
    add_column_to_pathtarget(request->partial_target, as_expr(list_nth(groupings, i)), ref);
  }
}

void add_partial_aggregates(PlannerInfo* root, AggregateRequest* request) {
  for (int i = 0; i < list_length(request->aggregates); ++i) {
    Aggref* partial = makeNode(Aggref);
    *partial = *list_nth_node(Aggref, request->aggregates, i);
    mark_partial_aggref(partial, AGGSPLIT_INITIAL_SERIAL);
    add_column_to_pathtarget(request->partial_target, &partial->xpr, 0);
  }
  set_pathtarget_cost_width(root, request->partial_target);
}

}  // namespace

bool read_grouping(PlannerInfo* root, List* group_clause, PathTarget* target, List* having,
                   AggregateRequest* request) {
  if (list_length(group_clause) > kMaxKeys || !grouping_is_hashable(group_clause)) return false;
  *request = {.target = target,
              .having = having,
              .partial_target = create_empty_pathtarget(),
              .group_clause = list_copy(group_clause),
              .key_count = list_length(group_clause)};

  Outputs outputs{};
  List* key_refs = NIL;
  for (int i = 0; i < request->key_count; ++i) {
    auto* clause = list_nth_node(SortGroupClause, group_clause, i);
    Node* key = get_sortgroupclause_expr(clause, root->processed_tlist);
    outputs.keys = lappend(outputs.keys, key);
    key_refs = lappend_int(key_refs, static_cast<int>(clause->tleSortGroupRef));
    add_column_to_pathtarget(request->partial_target, as_expr(key), clause->tleSortGroupRef);
  }
  find_outputs(as_node(target->exprs), &outputs);
  find_outputs(as_node(having), &outputs);
  request->other_columns = outputs.other_columns;

  List* sets = root->parse->groupingSets;
  if (sets == NIL) {
    sets = lappend(NIL, key_refs);
  } else if (outputs.keys != NIL) {
    // Equal keys are one column to the plan, but a set may have only one of them.
    if (list_length(list_concat_unique(NIL, outputs.keys)) < request->key_count) return false;
    outputs.groupings =
        list_append_unique(outputs.groupings, grouping_of_all(outputs.keys, key_refs));
  }
  GroupingSetSpec* described = palloc_array(GroupingSetSpec, list_length(sets));
  for (int i = 0; i < list_length(sets); ++i) {
    described[i] = describe_set(static_cast<List*>(list_nth(sets, i)), key_refs, outputs.groupings);
    for (const GroupingSetSpec& earlier : request->sets) {
      // The rows of two equal sets would merge.
      if (earlier.keys == described[i].keys && equal(earlier.groupings, described[i].groupings)) {
        return false;
      }
    }
    request->sets = {described, request->sets.size() + 1};
    if (described[i].keys == 0 && request->key_count > 0) request->needs_empty_group = true;
  }

  request->aggregates = outputs.aggregates;
  add_groupings(root, outputs.groupings, request);
  add_partial_aggregates(root, request);
  return true;
}

AggregateRequest request_totals(PlannerInfo* root, List* aggregates) {
  static constexpr GroupingSetSpec kWholeInput{};
  AggregateRequest request{.target = create_empty_pathtarget(),
                           .partial_target = create_empty_pathtarget(),
                           .aggregates = aggregates,
                           .sets = {&kWholeInput, 1}};
  request.target->exprs = aggregates;
  set_pathtarget_cost_width(root, request.target);
  add_partial_aggregates(root, &request);
  return request;
}

void set_aggregates(PlannerInfo* root, List* aggregates, AggregateRequest* request) {
  PathTarget* row = request->partial_target = copy_pathtarget(request->partial_target);
  row->exprs = list_truncate(row->exprs, list_length(request->group_clause));
  request->aggregates = aggregates;
  add_partial_aggregates(root, request);
}

}  // namespace winnow
