#include "planner/search/paths.hpp"

#include <algorithm>
#include <cmath>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "executor/search/search_plan.hpp"
#include "planner/cost/replan.hpp"
#include "planner/cost/scan_cost.hpp"
#include "planner/search/formulas.hpp"
#include "planner/search/joined_words.hpp"
#include "planner/search/late_columns.hpp"
#include "planner/search/lookups.hpp"
#include "planner/search/plan.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
}

namespace winnow {
namespace {

// The share of the matches that a first batch looks at, where bounds let it skip the others.
constexpr double kShareSeenByScore = 0.5;
constexpr double kShareSeenByZone = 0.2;

// Making a row of fast fields, in calls of an operator.
constexpr double kRowFromIndex = 16;

// An ordered scan evaluates its keys, and the LIMIT to size its first batch. The relation's
// consider_parallel covers neither.
bool worker_can_order(PlannerInfo* root, const PathOrder& order) {
  List* evaluated =
      list_make3(order.expressions, root->parse->limitCount, root->parse->limitOffset);
  return is_parallel_safe(root, as_node(evaluated));
}

Cost cost_per_row(PlannerInfo* root, List* expressions) {
  QualCost cost;
  cost_qual_eval(&cost, expressions, root);
  return cost.per_tuple;
}

// What the relation's target list is charged for a row's scores, had they to be computed.
Cost target_cost_of(PlannerInfo* root, const RelOptInfo* rel, const SuppliedScores& scores) {
  List* calls = NIL;
  ListCell* cell;
  foreach (cell, rel->reltarget->exprs) {
    if (scores.find(as_node(lfirst(cell))) >= 0) {
      calls = lappend(calls, lfirst_node(PlaceHolderVar, cell)->phexpr);
    }
  }
  return std::min(cost_per_row(root, calls), rel->reltarget->cost.per_tuple);
}

// The planner's own guess at how often a parameterised scan runs: the smallest outer table.
double loop_count(PlannerInfo* root, Relids outer) {
  double loops = 0;
  for (int relid = -1; (relid = bms_next_member(outer, relid)) >= 0;) {
    const RelOptInfo* rel =
        relid < root->simple_rel_array_size ? root->simple_rel_array[relid] : nullptr;
    if (rel != nullptr && rel->rows > 0 && (loops == 0 || rel->rows < loops)) loops = rel->rows;
  }
  return std::max(loops, 1.0);
}

struct Lookup {
  const Path* replaced;
  Path* bitmap;
};

class PathBuilder {
 public:
  PathBuilder(PlannerInfo* root, const UsableIndex& index);

  // Whether one of PostgreSQL's paths would analyse rows, and add_paths() is going to add one that
  // finds them as well and does not.
  bool replaces(Path* path);

  void add_paths();

  Cost saved_per_row() const { return added_ ? saved_per_row_ : 0; }

 private:
  List* useful_outer_relations() const;
  List* clauses_given(const ParamPathInfo* parameters) const;
  SuppliedScores scores_given(const ParamPathInfo* parameters) const;
  bool has_better_order(const Path* path) const;
  PathChoice with_order(PathChoice choice, const ParamPathInfo* parameters) const;
  void add_paths_given(Relids outer);
  void add_lookups(const Lookup& lookup);
  void offer_ordered(const CustomPath& unordered, const MatchEstimate& estimate, PathChoice choice);
  CustomPath* make_path(ParamPathInfo* parameters, const Pushdown& pushdown,
                        const MatchEstimate& estimate) const;
  Cost cost_of_rows(const Pushdown& pushdown, double rows, bool in_tid_order,
                    double loops = 1) const;
  void add_ordering_cost(Path* path, const PathChoice& choice, const MatchEstimate& estimate) const;
  void allow_for_quals(double matches_per_row, PathChoice* choice) const;
  void offer(CustomPath* path, const PathChoice& choice);

  PlannerInfo* root_;
  RelOptInfo* rel_;
  const UsableIndex& index_;
  List* outer_sets_;
  std::vector<Lookup> lookups_;
  SuppliedScores scores_;
  Cost saved_per_row_ = 0;
  bool added_ = false;
};

PathBuilder::PathBuilder(PlannerInfo* root, const UsableIndex& index)
    : root_(root), rel_(index.info->rel), index_(index), outer_sets_(useful_outer_relations()) {
  if (root->placeholder_list == NIL) return;
  scores_.add_from(root, index, rel_->reltarget->exprs);
  scores_.add_from(root, index,
                   pg_call([&] { return extract_actual_clauses(rel_->baserestrictinfo, false); }));
  saved_per_row_ = pg_call([&] { return target_cost_of(root, rel_, scores_); });
}

List* PathBuilder::clauses_given(const ParamPathInfo* parameters) const {
  if (parameters == nullptr) return rel_->baserestrictinfo;
  return pg_call([&] { return list_concat_copy(rel_->baserestrictinfo, parameters->ppi_clauses); });
}

SuppliedScores PathBuilder::scores_given(const ParamPathInfo* parameters) const {
  if (parameters == nullptr || root_->placeholder_list == NIL) return scores_;
  SuppliedScores scores = pg_call([&] {
    return SuppliedScores{list_copy(scores_.placeholders), list_copy(scores_.field_ids)};
  });
  scores.add_from(root_, index_,
                  pg_call([&] { return scores_of_joined_words(root_, rel_, parameters); }));
  return scores;
}

// Whether the path gives more of the order that the query wants than a search scan can.
bool PathBuilder::has_better_order(const Path* path) const {
  int common = 0;
  pathkeys_count_contained_in(root_->query_pathkeys, path->pathkeys, &common);
  if (common == 0 || path->param_info != nullptr) return false;
  SuppliedScores scores = scores_;
  return common > std::ssize(order_from_index(root_, index_, scores, false).keys);
}

bool PathBuilder::replaces(Path* path) {
  const bool is_sequential = path->pathtype == T_SeqScan;
  if (!is_sequential && !IsA(path, IndexPath) && !IsA(path, BitmapHeapPath)) return false;
  const auto has_search = [&] {
    return push_down_clauses(root_, index_, clauses_given(path->param_info)).search_count > 0;
  };
  const bool has_scores = scores_given(path->param_info).placeholders != NIL;
  // A nested loop needs a path for every partition, and a very small one has only this.
  if (is_sequential) return has_scores && !is_merged_below_a_join(root_, rel_) && has_search();

  // To analyse one row costs less than to open the index, unless a score needs that anyway.
  const bool uses_winnow = pg_call([&] { return uses_method(path, index_.info->relam); });
  if (!has_scores &&
      (uses_winnow || pg_call([&] { return reads_one_row(root_, path); }) || !has_search())) {
    return false;
  }
  Path* bitmap = pg_call([&] { return bitmap_of_other_indexes(root_, path, index_.info); });
  if (bitmap != nullptr) lookups_.push_back({pg_call([&] { return copy_of_node(path); }), bitmap});
  return !has_better_order(path) && (bitmap != nullptr || uses_winnow || has_search());
}

void PathBuilder::add_paths() {
  add_paths_given(rel_->lateral_relids);
  for (Relids outer : items_of<Bitmapset>(outer_sets_)) add_paths_given(outer);
  for (const Lookup& lookup : lookups_) add_lookups(lookup);
}

// The sets of tables whose rows could drive the scan: those of a join condition that the index
// answers, and those for which the planner found a plain scan of it, which covers equalities.
List* PathBuilder::useful_outer_relations() const {
  List* sets = NIL;
  const auto add = [&](Relids relids) {
    pg_call([&] {
      Relids outer = bms_difference(bms_union(relids, rel_->lateral_relids), rel_->relids);
      if (bms_equal(outer, rel_->lateral_relids)) return;
      ListCell* known;
      foreach (known, sets) {
        if (bms_equal(outer, static_cast<Relids>(lfirst(known)))) return;
      }
      sets = lappend(sets, outer);
    });
  };

  ListCell* cell;
  foreach (cell, rel_->joininfo) {
    auto* clause = lfirst_node(RestrictInfo, cell);
    List* alone =
        pg_call([&] { return join_clause_is_movable_to(clause, rel_) ? list_make1(clause) : NIL; });
    if (alone != NIL && push_down_clauses(root_, index_, alone).condition_count > 0) {
      add(clause->clause_relids);
    }
  }
  foreach (cell, rel_->pathlist) {
    auto* path = static_cast<Path*>(lfirst(cell));
    if (IsA(path, IndexPath) && castNode(IndexPath, path)->indexinfo == index_.info &&
        path->param_info != nullptr) {
      add(path->param_info->ppi_req_outer);
    }
  }
  return sets;
}

void PathBuilder::add_paths_given(Relids outer) {
  ParamPathInfo* parameters =
      pg_call([&] { return get_baserel_parampathinfo(root_, rel_, outer); });
  const Pushdown pushdown = push_down_clauses(root_, index_, clauses_given(parameters));
  const PathChoice choice{index_.info->indexoid, pushdown, scores_given(parameters), {}, {}, 1};
  const PathChoice in_order = with_order(choice, parameters);
  const bool unordered_helps = pushdown.condition_count > 0 || choice.scores.placeholders != NIL;
  if (!unordered_helps && in_order.order.keys.empty()) return;

  const MatchEstimate estimate = estimate_matches(root_, index_, pushdown);
  CustomPath* unordered = make_path(parameters, pushdown, estimate);
  offer_ordered(*unordered, estimate, in_order);
  if (unordered_helps && in_order.stop == SearchPlan::Stop::Never) offer(unordered, choice);
}

// It is charged as the path that it replaces, though it costs less. The plans that it serves are
// those that suffer most from a low estimate.
void PathBuilder::add_lookups(const Lookup& lookup) {
  ParamPathInfo* parameters = lookup.replaced->param_info;
  const Pushdown pushdown =
      push_down_beside(root_, index_, clauses_given(parameters), lookup.bitmap);
  const PathChoice choice{index_.info->indexoid, pushdown, scores_given(parameters), {}, {}, 1};
  CustomPath* unordered = make_path(parameters, pushdown, {.docs = 1, .matches = 1});
  Path& path = unordered->path;
  path = *lookup.replaced;
  NodeSetTag(&path, T_CustomPath);
  path.pathtype = T_CustomScan;
  path.pathkeys = NIL;
  pg_call([&] {
    BitmapHeapPath* scan =
        create_bitmap_heap_path(root_, rel_, lookup.bitmap, PATH_REQ_OUTER(&path), 1, 0);
    unordered->custom_paths = list_make1(scan);
    path.total_cost -= saved_per_row_ * path.rows;
    path.startup_cost =
        std::min(std::max(path.startup_cost, scan->path.startup_cost), path.total_cost);
  });

  // An ordered scan analyses nothing before its first row, but looks up all.
  CustomPath whole = *unordered;
  whole.path.startup_cost = path.total_cost;
  offer_ordered(whole, {.docs = 1, .matches = path.rows}, with_order(choice, parameters));
  offer(unordered, choice);
}

// With no keys if the scan can give no useful order.
PathChoice PathBuilder::with_order(PathChoice choice, const ParamPathInfo* parameters) const {
  if (parameters == nullptr) {
    const bool is_only_table = bms_membership(root_->all_baserels) == BMS_SINGLETON;
    choice.order = order_from_index(root_, index_, choice.scores,
                                    is_only_table && choice.pushdown.remaining == NIL);
    return choice;
  }
  const std::span<Node*> scores = items_of(choice.scores.placeholders);
  for (int i = list_length(scores_.placeholders); i < std::ssize(scores); ++i) {
    choice.stop = pg_call([&] { return stop_of_each_run(root_, rel_, parameters, scores[i]); });
    if (choice.stop == SearchPlan::Stop::Never) continue;
    SortKey* key = pg_call([] {
      return new (palloc(sizeof(SortKey))) SortKey{.descending = true, .nulls_first = true};
    });
    choice.order = {.keys = {key, 1}, .uses_score = true};
    choice.scores.move_to_front(i);
    break;
  }
  return choice;
}

void PathBuilder::offer_ordered(const CustomPath& unordered, const MatchEstimate& estimate,
                                PathChoice choice) {
  if (choice.order.keys.empty()) return;
  CustomPath* ordered = pg_call([&] { return copy_of_node(&unordered); });
  Path& path = ordered->path;
  path.pathkeys = choice.order.pathkeys;
  path.parallel_safe =
      path.parallel_safe && pg_call([&] { return worker_can_order(root_, choice.order); });
  add_ordering_cost(&path, choice, estimate);
  if (choice.pushdown.remaining != NIL)
    pg_call([&] { allow_for_quals(estimate.matches / path.rows, &choice); });
  if (choice.stop != SearchPlan::Stop::Never && root_->limit_tuples > 0 &&
      root_->limit_tuples < path.rows) {
    path.total_cost =
        path.startup_cost + (path.total_cost - path.startup_cost) * root_->limit_tuples / path.rows;
    path.rows = root_->limit_tuples;
  }
  offer(ordered, choice);
}

CustomPath* PathBuilder::make_path(ParamPathInfo* parameters, const Pushdown& pushdown,
                                   const MatchEstimate& estimate) const {
  CustomPath* custom = pg_call([] { return makeNode(CustomPath); });
  custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  custom->methods = &kSearchPathMethods;

  Path& path = custom->path;
  path.pathtype = T_CustomScan;
  path.parent = rel_;
  path.pathtarget = rel_->reltarget;
  path.param_info = parameters;
  path.parallel_safe = rel_->consider_parallel;
  path.rows = parameters != nullptr ? parameters->ppi_rows : rel_->rows;

  const double loops = parameters != nullptr ? loop_count(root_, parameters->ppi_req_outer) : 1;
  const Cost quals = pg_call([&] { return cost_per_row(root_, pushdown.remaining); });
  path.startup_cost = estimate.startup + rel_->reltarget->cost.startup;
  path.total_cost = path.startup_cost + estimate.run +
                    scoring_cost(estimate.matches) * list_length(scores_.placeholders) +
                    cost_of_rows(pushdown, estimate.matches, true, loops) +
                    (cpu_tuple_cost + quals) * estimate.matches +
                    (rel_->reltarget->cost.per_tuple - saved_per_row_) * path.rows;
  return custom;
}

Cost PathBuilder::cost_of_rows(const Pushdown& pushdown, double rows, bool in_tid_order,
                               double loops) const {
  const auto is_in_index = [&](Node* output) {
    return scores_.find(output) >= 0 || has_one_value(index_.value_column(output)) ||
           (IsA(output, Var) && castNode(Var, output)->varattno == SelfItemPointerAttributeNumber &&
            pg_call([&] { return has_late_columns(root_, rel_); }));
  };
  const Cost all_fetched = table_fetch_cost(root_, index_, rows, in_tid_order, loops);
  const double spared = (rows - SearchPlan::kRowsFromTable) * rel_->allvisfrac;
  if (spared <= 0 || pushdown.remaining != NIL ||
      !std::ranges::all_of(items_of(rel_->reltarget->exprs), is_in_index)) {
    return all_fetched;
  }
  return std::min(all_fetched, table_fetch_cost(root_, index_, rows - spared, in_tid_order, loops) +
                                   spared * kRowFromIndex * cpu_operator_cost);
}

// Turns the cost of the unordered scan into that of the ordered one.
void PathBuilder::add_ordering_cost(Path* path, const PathChoice& choice,
                                    const MatchEstimate& estimate) const {
  const PathOrder& order = choice.order;
  const double matches = estimate.matches;
  const SortKey& first = order.keys.front();
  const bool evaluates_all = first.kind == SortKey::Kind::Expression && !order.formula;
  const Cost per_match = cpu_operator_cost * (evaluates_all ? 2 : 0.5);
  const Cost finding = estimate.run + (order.uses_score ? scoring_cost(matches) : 0);

  if (!pg_call([&] { return expects_few_rows(root_); })) {
    const Cost sorting = matches * (per_match + 2 * cpu_operator_cost * std::log2(matches + 1));
    path->startup_cost += finding + sorting;
    path->total_cost += sorting + cost_of_rows(choice.pushdown, matches, false) -
                        cost_of_rows(choice.pushdown, matches, true);
    return;
  }

  // The rows are not charged as fetched at random. A Sort would then win from some OFFSET on, and
  // since it breaks ties differently, a page could repeat rows of the one before.
  double share = 1;
  if ((first.kind == SortKey::Kind::Score && first.descending) || order.formula)
    share = kShareSeenByScore;
  if (first.kind == SortKey::Kind::Field &&
      (*index_.columns)[first.field].codec.traits().has_integers()) {
    share = kShareSeenByZone;
  }
  path->startup_cost += share * (finding + per_match * matches);
  path->total_cost += per_match * matches;
}

// For an ordered scan. Plain C.
void PathBuilder::allow_for_quals(double matches_per_row, PathChoice* choice) const {
  const List* quals = choice->pushdown.remaining;
  List* score_tests = NIL;
  if (choice->order.uses_score) {
    choice->qual_formula =
        qual_formula(index_, as_node(linitial(choice->scores.placeholders)), quals, &score_tests);
  }
  if (list_length(score_tests) == list_length(quals)) return;
  const double offered =
      matches_per_row * clauselist_selectivity(root_, score_tests, 0, JOIN_INNER, nullptr);
  choice->matches_per_row = static_cast<int>(std::clamp(std::ceil(offered), 1.0, 1e6));
}

void PathBuilder::offer(CustomPath* path, const PathChoice& choice) {
  pg_call([&] {
    path->custom_private = to_list(choice);
    add_path(rel_, &path->path);
  });
  added_ = true;
}

}  // namespace

// A partition may be partitioned in turn.
bool starts_with_search(Path* path) {
  if (IsA(path, ProjectionPath)) return starts_with_search(castNode(ProjectionPath, path)->subpath);
  if (IsA(path, CustomPath)) return castNode(CustomPath, path)->methods == &kSearchPathMethods;
  List* parts = NIL;
  if (IsA(path, AppendPath)) parts = castNode(AppendPath, path)->subpaths;
  if (IsA(path, MergeAppendPath)) parts = castNode(MergeAppendPath, path)->subpaths;
  return parts != NIL && starts_with_search(static_cast<Path*>(linitial(parts)));
}

void add_search_paths(PlannerInfo* root, RelOptInfo* rel, RangeTblEntry* entry) {
  if (entry->rtekind != RTE_RELATION || entry->inh || !can_plan_again(rel, entry)) return;
  const std::vector<UsableIndex> indexes = usable_indexes(rel);
  std::vector<PathBuilder> builders;
  builders.reserve(indexes.size());
  for (const UsableIndex& index : indexes) builders.emplace_back(root, index);

  for (PathBuilder& builder : builders) {
    for (int i = list_length(rel->pathlist); i-- > 0;) {
      if (builder.replaces(items_of<Path>(rel->pathlist)[i]))
        rel->pathlist = list_delete_nth_cell(rel->pathlist, i);
    }
  }
  Cost saved_per_row = 0;
  for (PathBuilder& builder : builders) {
    builder.add_paths();
    saved_per_row = std::max(saved_per_row, builder.saved_per_row());
  }
  // A projection is later credited with the cost of the target list that it replaces, but is not
  // charged for placeholders. Every path has paid what it owes for the scores, and must not get it
  // back.
  rel->reltarget->cost.per_tuple -= saved_per_row;
}

}  // namespace winnow
