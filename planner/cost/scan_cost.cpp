#include "planner/cost/scan_cost.hpp"

#include <algorithm>
#include <cmath>

#include "am/index/handler.hpp"
#include "am/pg/expressions.hpp"
#include "executor/filter/filter_template.hpp"
#include "planner/binding/bound_search.hpp"

extern "C" {
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"
}

namespace winnow {
namespace {

// In calls of a simple operator, the unit of cpu_operator_cost, which take some 10 ns.
constexpr double kOpenIndex = 200;
constexpr double kOpenCondition = 100;
constexpr double kReadPosting = 0.2;
constexpr double kReadBitmap = 0.02;  // for each doc, as the postings of common words are
constexpr double kTestValueInBulk = 0.03;
constexpr double kReadOneValue = 0.3;
constexpr double kCollateTerm = 8;
constexpr double kScoreDoc = 0.4;

double random_page_cost_of(Oid tablespace) {
  double cost = 0;
  get_tablespace_page_costs(tablespace, &cost, nullptr);
  return cost;
}

double selectivity_of(PlannerInfo* root, const IndexOptInfo* index, List* clauses) {
  return clauselist_selectivity(root, clauses, static_cast<int>(index->rel->relid), JOIN_INNER,
                                nullptr);
}

List* required_searches(const List* clauses) {
  List* searches = NIL;
  for (int i = 0; i < list_length(clauses); ++i) {
    auto* clause = list_nth_node(RestrictInfo, clauses, i);
    if (is_bound_search(as_node(clause->clause))) searches = lappend(searches, clause);
  }
  return searches;
}

// Whether the condition must try every term of the column's dictionary.
bool collates_every_term(const TemplateLeaf& leaf, const Codec& codec) {
  if (leaf.kind != TemplateLeaf::Kind::Condition || leaf.is_search()) return false;
  if (codec.type() != ValueType::Keyword && codec.type() != ValueType::KeywordArray) return false;
  const bool is_range = leaf.strategy != Strategy::Equal && leaf.strategy < Strategy::NotEqual;
  return is_range ? !codec.stored_order_is_sort_order(leaf.collation)
                  : !codec.stored_equality_is_exact(leaf.collation);
}

double distinct_values(PlannerInfo* root, const IndexOptInfo* index, FieldId field, double docs) {
  Expr* column = list_nth_node(TargetEntry, index->indextlist, field)->expr;
  return estimate_num_groups(root, lappend(NIL, column), docs, nullptr, nullptr);
}

// What a scan's cost depends on.
struct Conditions {
  List* clauses;   // RestrictInfos
  List* searches;  // those of them that every match must meet, whose postings drive the scan
  int count;
  int on_values;  // how many of the count are no searches
  Cost setup;     // evaluating their values, and comparing those with keywords
};

Cost collation_cost(PlannerInfo* root, const UsableIndex& index, const List* filter) {
  double terms = 0;
  for_each_leaf(filter, [&](const TemplateLeaf& leaf) {
    if (collates_every_term(leaf, (*index.columns)[leaf.field_ids[0]].codec)) {
      terms +=
          distinct_values(root, index.info, leaf.field_ids[0], std::max(index.info->tuples, 1.0));
    }
  });
  return terms * kCollateTerm * cpu_operator_cost;
}

Conditions conditions_of(PlannerInfo* root, const UsableIndex& index, const Pushdown& pushdown) {
  List* const clauses = list_concat_copy(pushdown.pushed, pushdown.narrowed);
  QualCost values{};
  cost_qual_eval(&values, pushdown.values, root);
  return {
      .clauses = clauses,
      .searches = required_searches(clauses),
      .count = pushdown.condition_count,
      .on_values = pushdown.condition_count - pushdown.search_count,
      .setup = values.startup + values.per_tuple + collation_cost(root, index, pushdown.filter)};
}

// The planner has matched these already. It asks once for each arm of each OR, with all the
// conditions around that arm, so only those that may need a collation are translated.
Conditions conditions_of(PlannerInfo* root, const UsableIndex& index, const IndexPath* path) {
  Conditions conditions{.clauses = get_quals_from_indexclauses(path->indexclauses)};
  List* on_keywords = NIL;
  for (int i = 0; i < list_length(path->indexclauses); ++i) {
    const IndexClause* clause = list_nth_node(IndexClause, path->indexclauses, i);
    const ValueType type = (*index.columns)[clause->indexcol].codec.type();
    if (type == ValueType::Text && !IsA(clause->rinfo->clause, NullTest)) {
      conditions.searches = list_concat(conditions.searches, clause->indexquals);
    } else if (type == ValueType::Keyword || type == ValueType::KeywordArray) {
      on_keywords = list_concat(on_keywords, clause->indexquals);
    }
  }
  conditions.count = list_length(conditions.clauses);
  conditions.on_values = conditions.count - list_length(conditions.searches);
  conditions.count = std::max(conditions.count, list_length(index.info->indrestrictinfo));
  conditions.setup = index_other_operands_eval_cost(root, conditions.clauses);
  if (on_keywords != NIL) {
    const List* filter =
        pg_entry([&] { return push_down_clauses(root, index, on_keywords).filter; });
    conditions.setup += collation_cost(root, index, filter);
  }
  return conditions;
}

MatchEstimate estimate(PlannerInfo* root, const IndexOptInfo* info, const Conditions& conditions) {
  const double docs = std::max(info->tuples, 1.0);
  const double matches = clamp_row_est(docs * selectivity_of(root, info, conditions.clauses));
  const bool has_searches = conditions.searches != NIL;
  const double candidates =
      has_searches ? docs * selectivity_of(root, info, conditions.searches) : docs;

  const double startup = kOpenIndex + kOpenCondition * conditions.count;
  const double run =
      std::min(kReadPosting * (has_searches ? candidates : matches), kReadBitmap * docs) +
      conditions.on_values * std::min(kTestValueInBulk * docs, kReadOneValue * candidates);

  // A B-tree is charged one page for finding a key. We read the metapage and at least one more, and
  // so leave it the lookups of a unique key. A page for each condition would make a plain scan that
  // takes fewer of them look best for rare words, and it is slow if they are not so rare.
  constexpr double kPages = 2;
  return {.docs = docs,
          .matches = matches,
          .startup = startup * cpu_operator_cost + conditions.setup +
                     kPages * random_page_cost_of(info->reltablespace),
          .run = run * cpu_operator_cost};
}

Cost fetch_cost(PlannerInfo* root, const IndexOptInfo* index, double rows, bool in_tid_order,
                double loops) {
  const RelOptInfo* table = index->rel;
  double random_cost = 0;
  double sequential_cost = 0;
  get_tablespace_page_costs(table->reltablespace, &random_cost, &sequential_cost);
  const double pages = index_pages_fetched(rows * loops, table->pages, index->pages, root) / loops;

  // As in a bitmap heap scan, pages in order cost less the closer together they lie.
  const double density = std::min(pages / std::max(table->pages, 1U), 1.0);
  const double saving =
      in_tid_order && pages >= 2 ? (random_cost - sequential_cost) * std::sqrt(density) : 0;
  return pages * (random_cost - saving) + rows * cpu_tuple_cost;
}

void estimate_index_scan(PlannerInfo* root, IndexPath* path, double /*loop_count*/, Cost* startup,
                         Cost* total, Selectivity* selectivity, double* correlation,
                         double* pages) {
  IndexOptInfo* info = path->indexinfo;
  List* const clauses = get_quals_from_indexclauses(path->indexclauses);
  const MatchEstimate matches = pg_entry([&] {
    const UsableIndex index = UsableIndex::of(info);
    if (!index.columns) return MatchEstimate{.docs = 1, .matches = 1, .startup = disable_cost};
    return pg_call([&] { return estimate(root, info, conditions_of(root, index, path)); });
  });

  *startup = matches.startup;
  *total = matches.startup + matches.run + matches.matches * cpu_index_tuple_cost;
  *selectivity = selectivity_of(root, info, add_predicate_to_index_quals(info, clauses));
  // The matches come in table order, but to the planner correlation means that they lie together.
  *correlation = 0;
  *pages = std::ceil(info->pages * matches.matches / matches.docs);
}

}  // namespace

MatchEstimate estimate_matches(PlannerInfo* root, const UsableIndex& index,
                               const Pushdown& pushdown) {
  return pg_call([&] { return estimate(root, index.info, conditions_of(root, index, pushdown)); });
}

Cost scoring_cost(double docs) { return docs * kScoreDoc * cpu_operator_cost; }

Cost column_read_cost(double docs) { return docs * kReadOneValue * cpu_operator_cost; }

Cost table_fetch_cost(PlannerInfo* root, const UsableIndex& index, double rows, bool in_tid_order,
                      double loops) {
  return pg_call([&] { return fetch_cost(root, index.info, rows, in_tid_order, loops); });
}

Cost visibility_cost(PlannerInfo* root, const UsableIndex& index, double matches) {
  const double doubtful_share = 1 - index.info->rel->allvisfrac;
  return doubtful_share * table_fetch_cost(root, index, matches, true);
}

void register_index_costs() { set_cost_estimator(estimate_index_scan); }

}  // namespace winnow
