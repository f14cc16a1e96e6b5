#include "planner/join/optional_keys.hpp"

#include <algorithm>

#include "am/pg/lists.hpp"
#include "planner/join/keyed_scans.hpp"
#include "planner/search/paths.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
}

namespace winnow {
namespace {

// In the planner's units: fetching a row and probing another table for it, when both are cached;
// and so little that a search may spend it on a guess.
constexpr Cost kRowAndProbe = 2;
constexpr Cost kSmallCost = 400;

// A set that is expected to pay is waited for this much less.
constexpr double kTrustInEstimate = 4;

// More tables make a set worth its cost if they leave at most this share of its rows.
constexpr double kNarrower = 0.9;

// Each is a bit in a mask, and more would add little.
constexpr int kMostSets = 8;

int as_count(double number) { return static_cast<int>(std::clamp(number, 0.0, 1e9)); }

// A join that only looks up columns, as by a foreign key, is not worth insuring against.
bool may_filter(PlannerInfo* root, const KeyJoin& join) {
  if (join.type != JOIN_INNER || join.share < kNarrower) return true;
  for (int relid = -1; (relid = bms_next_member(join.other->relids, relid)) >= 0;) {
    const RelOptInfo* table = root->simple_rel_array[relid];
    if (table != nullptr && table->baserestrictinfo != NIL) return true;
  }
  return false;
}

// The narrowest joins whose other sides do not overlap.
List* useful_joins(PlannerInfo* root, const RelOptInfo* searched) {
  List* chosen = NIL;
  Relids taken = nullptr;
  const List* all = key_joins_of(root, searched);
  while (list_length(chosen) < kMostSets) {
    KeyJoin* best = nullptr;
    for (KeyJoin* join : items_of<KeyJoin>(all)) {
      if (join->condition == nullptr || !join->may_stay ||
          bms_overlap(join->other->relids, taken) || !may_filter(root, *join)) {
        continue;
      }
      // The list has those of fewer tables first.
      if (best == nullptr || join->share < kNarrower * best->share) best = join;
    }
    if (best == nullptr) break;
    chosen = lappend(chosen, best);
    taken = bms_add_members(taken, best->other->relids);
  }
  return chosen;
}

// Copies join paths with the searched table's scan replaced. The costs follow the sets in `paying`,
// a bit for each join, and take the others as never read.
class Replacement {
 public:
  Replacement(PlannerInfo* root, RelOptInfo* searched, const List* joins, uint32_t paying,
              const List* replaced)
      : root_(root), searched_(searched), joins_(joins), paying_(paying), replaced_(replaced) {}

  uint32_t paying() const { return paying_; }

  // Null if the scan lies where it cannot be replaced.
  Path* copy(Path* path, List* pathkeys);

 private:
  struct Scans {
    const ReplacedJoins* exact;
    std::optional<KeyedScans> keyed;
  };

  Path* copy_scan(Path* scan, const ReplacedJoins* exact, List* pathkeys);
  Path* copy_join(JoinPath* join, List* pathkeys);
  List* conditions_besides(const ReplacedJoins* exact) const;
  double share_left_in(const RelOptInfo* rel) const;

  PlannerInfo* root_;
  RelOptInfo* searched_;
  const List* joins_;
  uint32_t paying_;
  const List* replaced_;
  List* scans_ = NIL;  // of Scans
};

List* Replacement::conditions_besides(const ReplacedJoins* exact) const {
  List* conditions = NIL;
  for (int i = 0; const KeyJoin* join : items_of<KeyJoin>(joins_)) {
    const bool pays = (paying_ >> i++ & 1) != 0;
    if (exact != nullptr && bms_overlap(exact->joined->relids, join->other->relids)) continue;
    const Cost waiting = pays ? (join->cost - kSmallCost) / kTrustInEstimate : join->cost;
    const KeyReading reading{.is_from_join = true,
                             .is_optional = true,
                             .patience = as_count(waiting / kRowAndProbe + (pays ? 0 : 1)),
                             .first_reading = as_count(4 * join->source->path->rows + 1000)};
    conditions = lappend(
        conditions,
        make_key_condition(root_, *join, reading, pays ? join->cost : 0, pays ? join->share : 1));
  }
  return conditions;
}

// The estimate for a relation already counts the joins that it has.
double Replacement::share_left_in(const RelOptInfo* rel) const {
  double share = 1;
  for (int i = 0; const KeyJoin* join : items_of<KeyJoin>(joins_)) {
    if ((paying_ >> i++ & 1) != 0 && !bms_is_subset(join->other->relids, rel->relids)) {
      share *= join->share;
    }
  }
  return share;
}

Path* Replacement::copy_scan(Path* scan, const ReplacedJoins* exact, List* pathkeys) {
  if (paying_ == 0 && !starts_with_search(scan)) return nullptr;
  const auto known = items_of<Scans>(scans_);
  const auto found = std::ranges::find(known, exact, &Scans::exact);
  Scans* scans = found != known.end() ? *found : nullptr;
  if (scans == nullptr) {
    scans_ = append_copy(scans_, Scans{exact});
    scans = static_cast<Scans*>(llast(scans_));
    if (List* optional = conditions_besides(exact)) {
      scans->keyed.emplace(root_,
                           exact != nullptr ? list_concat(optional, exact->conditions) : optional);
    }
  }
  return scans->keyed ? scans->keyed->in_place_of(scan, pathkeys) : nullptr;
}

Path* Replacement::copy_join(JoinPath* join, List* pathkeys) {
  const bool is_outer = bms_is_subset(searched_->relids, join->outerjoinpath->parent->relids);
  if (!is_outer && !IsA(join, HashPath)) return nullptr;
  Path*& side = is_outer ? join->outerjoinpath : join->innerjoinpath;
  const Path* old = side;
  side = copy(side, pathkeys);
  if (side == nullptr) return nullptr;

  Path& path = join->path;
  path.parallel_safe = path.parallel_safe && side->parallel_safe;
  if (paying_ == 0) return &path;
  const Cost old_run = old->total_cost - old->startup_cost;
  Cost run = path.total_cost - path.startup_cost;
  if (is_outer) {
    const Cost joining = std::max(run - old_run, 0.0) * std::min(side->rows / old->rows, 1.0);
    run = side->total_cost - side->startup_cost + joining;
    path.startup_cost += side->startup_cost - old->startup_cost;
  } else {
    path.startup_cost += side->total_cost - old->total_cost;
  }
  path.total_cost = path.startup_cost + run;
  path.rows = clamp_row_est(path.rows * share_left_in(path.parent));
  return &path;
}

Path* Replacement::copy(Path* path, List* pathkeys) {
  check_stack_depth();
  if (path->param_info != nullptr) return nullptr;
  if (path->parent == searched_) return copy_scan(path, nullptr, pathkeys);
  if (IsA(path, NestPath))
    return copy_join(&copy_of_node(castNode(NestPath, path))->jpath, pathkeys);
  if (IsA(path, HashPath)) return copy_join(&copy_of_node(castNode(HashPath, path))->jpath, NIL);
  if (!IsA(path, ProjectionPath)) return nullptr;
  for (const ReplacedJoins* exact : items_of<ReplacedJoins>(replaced_)) {
    if (exact->joined != path->parent || exact->searched != searched_) continue;
    Path* old = castNode(ProjectionPath, path)->subpath;
    Path* scan = old->parent == searched_ ? copy_scan(old, exact, pathkeys) : nullptr;
    if (scan == nullptr) return nullptr;
    return &create_projection_path(root_, path->parent, scan, path->pathtarget)->path;
  }
  return nullptr;
}

// The sets that cost less than they save of the part of the path that will be run.
uint32_t sets_that_pay(PlannerInfo* root, const Path* path, const List* joins) {
  double fraction = 1;
  if (expects_few_rows(root) && root->tuple_fraction > 0 &&
      (path->pathkeys != NIL || root->query_pathkeys == NIL)) {
    fraction = root->tuple_fraction / (root->tuple_fraction >= 1 ? path->rows : 1);
  }
  const Cost work = std::min(fraction, 1.0) * (path->total_cost - path->startup_cost);
  uint32_t paying = 0;
  for (int i = 0; const KeyJoin* join : items_of<KeyJoin>(joins)) {
    paying |= static_cast<uint32_t>(join->cost < (1 - join->share) * work) << i++;
  }
  return paying;
}

}  // namespace

void add_optional_keys(PlannerInfo* root, RelOptInfo* top, RelOptInfo* searched,
                       const List* replaced) {
  const List* joins = useful_joins(root, searched);
  if (joins == NIL) return;
  List* replacements = NIL;
  const auto copy = [&](Path* path, uint32_t paying) {
    for (Replacement* known : items_of<Replacement>(replacements)) {
      if (known->paying() == paying) return known->copy(path, path->pathkeys);
    }
    replacements = append_copy(replacements, Replacement(root, searched, joins, paying, replaced));
    return static_cast<Replacement*>(llast(replacements))->copy(path, path->pathkeys);
  };

  List* cheaper = NIL;
  for (Path*& path : items_of<Path>(top->pathlist)) {
    if (IsA(path, ProjectionPath)) continue;
    const uint32_t paying = sets_that_pay(root, path, joins);
    if (Path* keyed = paying != 0 ? copy(path, paying) : nullptr) cheaper = lappend(cheaper, keyed);
    // If the estimates are right, this one does the same work.
    if (Path* insured = copy(path, 0)) path = insured;
  }
  for (Path* path : items_of<Path>(cheaper)) add_path(top, path);
  set_cheapest(top);
}

}  // namespace winnow
