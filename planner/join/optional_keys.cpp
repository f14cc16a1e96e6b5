#include "planner/join/optional_keys.hpp"

#include <algorithm>

#include "am/pg/lists.hpp"
#include "planner/group/late_pathkeys.hpp"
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
// reading one more key than expected; and so little that a search may spend it on a guess.
constexpr Cost kRowAndProbe = 2;
constexpr Cost kOneKey = 0.25;
constexpr Cost kSmallCost = 400;

// A set that is expected to pay is waited for this much less.
constexpr double kTrustInEstimate = 4;

// More tables make a set worth its cost if they leave at most this share of its rows.
constexpr double kNarrower = 0.9;

// A plan that no estimate can spoil is kept in preference to one that seems this much cheaper.
constexpr double kPriceOfSafety = 10;

// Each is a bit in a mask, and more would add little.
constexpr int kMostSets = 8;

int as_count(double number) { return static_cast<int>(std::clamp(number, 0.0, 1e9)); }

bool has_conditions(PlannerInfo* root, Relids tables) {
  for (int relid = -1; (relid = bms_next_member(tables, relid)) >= 0;) {
    const RelOptInfo* table = root->simple_rel_array[relid];
    if (table != nullptr && table->baserestrictinfo != NIL) return true;
  }
  return false;
}

// A join that only looks up columns, as by a foreign key, is not worth insuring against.
bool may_filter(PlannerInfo* root, const KeyJoin& join) {
  return join.type != JOIN_INNER || join.share < kNarrower ||
         has_conditions(root, join.other->relids);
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

// What the planner expects of a join path. Paths that agree in this share their new scans.
struct Outlook {
  bool operator==(const Outlook&) const = default;

  uint32_t
      paying;    // a bit for each set that is costed as read; the others are costed as never read
  Cost per_row;  // of the scan, with the joins above it
};

// Copies join paths with the searched table's scan replaced.
class Replacement {
 public:
  Replacement(PlannerInfo* root, RelOptInfo* searched, const List* joins, Outlook outlook,
              const List* replaced)
      : root_(root), searched_(searched), joins_(joins), outlook_(outlook), replaced_(replaced) {}

  Outlook outlook() const { return outlook_; }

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
  Outlook outlook_;
  const List* replaced_;
  List* scans_ = NIL;  // of Scans
};

List* Replacement::conditions_besides(const ReplacedJoins* exact) const {
  List* conditions = NIL;
  for (int i = 0; const KeyJoin* join : items_of<KeyJoin>(joins_)) {
    const bool pays = (outlook_.paying >> i++ & 1) != 0;
    if (exact != nullptr && bms_overlap(exact->joined->relids, join->other->relids)) continue;
    const Cost waiting = pays ? (join->cost - kSmallCost) / kTrustInEstimate : join->cost;
    const KeyReading reading{.is_from_join = true,
                             .is_optional = true,
                             .patience = as_count(waiting / outlook_.per_row + (pays ? 0 : 1)),
                             .first_reading = as_count(4 * join->source->path->rows + 1000),
                             .keys_per_row = as_count(outlook_.per_row / kOneKey)};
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
    if ((outlook_.paying >> i++ & 1) != 0 && !bms_is_subset(join->other->relids, rel->relids)) {
      share *= join->share;
    }
  }
  return share;
}

Path* Replacement::copy_scan(Path* scan, const ReplacedJoins* exact, List* pathkeys) {
  if (outlook_.paying == 0 && !starts_with_search(scan)) return nullptr;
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
  Path* keyed = scans->keyed ? scans->keyed->in_place_of(scan, pathkeys) : nullptr;
  // It cannot pass for a scan that finds its rows through another index.
  const bool is_dearer = keyed != nullptr && keyed->total_cost > 2 * scan->total_cost;
  return outlook_.paying == 0 && is_dearer ? nullptr : keyed;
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
  if (outlook_.paying == 0) return &path;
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

double fraction_read(PlannerInfo* root, const Path* path) {
  if (!expects_few_rows(root) || root->tuple_fraction <= 0 ||
      (path->pathkeys == NIL && root->query_pathkeys != NIL)) {
    return 1;
  }
  return std::min(root->tuple_fraction / (root->tuple_fraction >= 1 ? path->rows : 1), 1.0);
}

Cost expected_cost(PlannerInfo* root, const Path* path) {
  return path->startup_cost + fraction_read(root, path) * (path->total_cost - path->startup_cost);
}

Outlook outlook_of(PlannerInfo* root, const Path* path, const RelOptInfo* searched,
                   const List* joins) {
  const Cost run = path->total_cost - path->startup_cost;
  Outlook outlook{.per_row = kRowAndProbe};
  // A join that has no index to probe costs far more for each row.
  while (outlook.per_row * 4 < run / searched->rows) outlook.per_row *= 4;
  for (int i = 0; const KeyJoin* join : items_of<KeyJoin>(joins)) {
    const Cost saved = (1 - join->share) * fraction_read(root, path) * run;
    outlook.paying |= static_cast<uint32_t>(join->cost < saved) << i++;
  }
  return outlook;
}

// Whether the path goes from the best rows down, and has a set for each table that may reject them.
bool is_safe(PlannerInfo* root, const Path* path, const RelOptInfo* searched, const List* joins) {
  Relids covered = searched->relids;
  for (const KeyJoin* join : items_of<KeyJoin>(joins)) {
    covered = bms_union(covered, join->other->relids);
  }
  if (has_conditions(root, bms_difference(root->all_baserels, covered)) ||
      !starts_in_order(path, root->sort_pathkeys)) {
    return false;
  }
  for (; IsA(path, NestPath); path = reinterpret_cast<const JoinPath*>(path)->outerjoinpath) {
    if (reinterpret_cast<const JoinPath*>(path)->innerjoinpath->param_info == nullptr) return false;
  }
  return bms_is_subset(searched->relids, path->parent->relids);
}

// The other plans of ORDER BY ... LIMIT win by expecting few rows, and then sort all that they get.
List* without_sorted_plans(PlannerInfo* root, const List* paths) {
  List* kept = NIL;
  for (Path* path : items_of<Path>(paths)) {
    if (starts_in_order(path, root->sort_pathkeys)) kept = lappend(kept, path);
  }
  return kept;
}

}  // namespace

void add_optional_keys(PlannerInfo* root, RelOptInfo* top, RelOptInfo* searched,
                       const List* replaced) {
  const List* joins = useful_joins(root, searched);
  if (joins == NIL) return;
  List* replacements = NIL;
  bool has_safe_path = false;
  const bool wants_best = root->parse->limitCount != nullptr && expects_few_rows(root) &&
                          root->sort_pathkeys != NIL && root->query_pathkeys == root->sort_pathkeys;
  const auto copy = [&](Path* path, Outlook outlook) {
    const auto known = items_of<Replacement>(replacements);
    const auto found = std::ranges::find(known, outlook, &Replacement::outlook);
    Replacement* replacement = found != known.end() ? *found : nullptr;
    if (replacement == nullptr) {
      replacements =
          append_copy(replacements, Replacement(root, searched, joins, outlook, replaced));
      replacement = static_cast<Replacement*>(llast(replacements));
    }
    Path* keyed = replacement->copy(path, path->pathkeys);
    has_safe_path |=
        keyed != nullptr && wants_best && is_safe(root, keyed, searched, joins) &&
        expected_cost(root, keyed) < kPriceOfSafety * top->cheapest_total_path->total_cost;
    return keyed;
  };

  List* cheaper = NIL;
  for (Path*& path : items_of<Path>(top->pathlist)) {
    if (IsA(path, ProjectionPath)) continue;
    const Outlook outlook = outlook_of(root, path, searched, joins);
    if (Path* keyed = outlook.paying != 0 ? copy(path, outlook) : nullptr) {
      cheaper = lappend(cheaper, keyed);
    }
    // If the estimates are right, this one does the same work.
    if (Path* insured = copy(path, {.paying = 0, .per_row = outlook.per_row})) path = insured;
  }
  if (has_safe_path) {
    top->pathlist = without_sorted_plans(root, top->pathlist);
    cheaper = without_sorted_plans(root, cheaper);
  }
  for (Path* path : items_of<Path>(cheaper)) add_path(top, path);
  set_cheapest(top);
}

}  // namespace winnow
