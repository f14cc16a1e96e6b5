#include "planner/aggregate/filtering_joins.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/join/key_joins.hpp"

extern "C" {
#include "optimizer/optimizer.h"
}

namespace winnow {
namespace {

// Where it also equals a column of the searched table, a third table can be joined to that.
bool links_to_third_table(const EquivalenceClass* equals, const KeyJoin& join) {
  if ((equals->ec_has_const && !equals->ec_broken) ||
      !bms_overlap(equals->ec_relids, join.other->relids) ||
      bms_is_subset(equals->ec_relids, join.joined->relids)) {
    return false;
  }
  bool has_searched_column = false;
  for (const EquivalenceMember* member : items_of<EquivalenceMember>(equals->ec_members)) {
    if (bms_overlap(member->em_relids, join.other->relids) &&
        !bms_is_subset(member->em_relids, join.other->relids)) {
      return true;
    }
    has_searched_column |= bms_equal(member->em_relids, join.searched->relids);
  }
  return equals->ec_broken || !has_searched_column;
}

// Whether a later join, or a condition that waits for one, needs the other side.
bool is_needed_later(PlannerInfo* root, const KeyJoin& join) {
  for (const RestrictInfo* later : items_of<RestrictInfo>(join.joined->joininfo)) {
    if (bms_overlap(later->required_relids, join.other->relids)) return true;
  }
  for (const SpecialJoinInfo* special : items_of<SpecialJoinInfo>(root->join_info_list)) {
    const Relids sides = bms_union(special->min_lefthand, special->min_righthand);
    if (bms_overlap(sides, join.other->relids) && !bms_is_subset(sides, join.joined->relids)) {
      return true;
    }
  }
  return std::ranges::any_of(
      items_of<EquivalenceClass>(root->eq_classes),
      [&](const EquivalenceClass* equals) { return links_to_third_table(equals, join); });
}

Relids tables_read(PlannerInfo* root, const AggregateRequest& request, const Bitmapset* left_out) {
  List* read = list_truncate(list_copy(request.partial_target->exprs), request.key_count);
  read = list_concat(read, request.other_columns);
  for (int i = 0; i < list_length(request.aggregates); ++i) {
    if (!bms_is_member(i, left_out)) read = lappend(read, list_nth(request.aggregates, i));
  }
  return pull_varnos(root, as_node(read));
}

}  // namespace

RemainingJoins without_filtering_joins(PlannerInfo* root, const RelOptInfo* searched,
                                       const AggregateRequest& request, const Bitmapset* left_out,
                                       bool with_key_sets) {
  RemainingJoins remaining{.others = bms_difference(root->all_baserels, searched->relids)};
  Relids kept = tables_read(root, request, left_out);
  for (const KeyJoin* join : items_of<KeyJoin>(key_joins_of(root, searched))) {
    const bool can_replace =
        join->type == JOIN_LEFT || (with_key_sets && join->condition != nullptr);
    if (!can_replace || !(join->is_unique || request.ignores_repeats) || !join->is_only_clause ||
        bms_overlap(join->other->relids, kept) || is_needed_later(root, *join)) {
      continue;
    }
    kept = bms_add_members(kept, join->other->relids);
    remaining.others = bms_del_members(remaining.others, join->other->relids);
    if (join->type != JOIN_LEFT) {
      remaining.conditions = lappend(remaining.conditions, join->condition);
    }
  }
  return remaining;
}

bool add_narrowest_join(PlannerInfo* root, const RelOptInfo* searched, RemainingJoins* remaining) {
  RestrictInfo* narrowest = nullptr;
  Selectivity share = 0.5;
  for (const KeyJoin* join : items_of<KeyJoin>(key_joins_of(root, searched))) {
    const Relids tables = bms_intersect(join->other->relids, root->all_baserels);
    if (join->condition != nullptr && join->may_stay && join->share < share &&
        bms_is_subset(tables, remaining->others)) {
      narrowest = join->condition;
      share = join->share;
    }
  }
  if (narrowest != nullptr) remaining->conditions = lappend(remaining->conditions, narrowest);
  return narrowest != nullptr;
}

}  // namespace winnow
