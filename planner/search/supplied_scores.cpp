#include "planner/search/supplied_scores.hpp"

#include "am/analysis/analyzer_cache.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/node_search.hpp"
#include "executor/score/score_call.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/filter/known_analyzers.hpp"

extern "C" {
#include "optimizer/optimizer.h"
}

namespace winnow {
namespace {

// NIL unless the index has every column, and the queries are the same for all its table's rows.
List* fields_of(PlannerInfo* root, const UsableIndex& index, ScoreCall call) {
  List* fields = NIL;
  for (int i = 0; i < call.search_count(); ++i) {
    BoundSearch search;
    const bool is_fixed = pg_call([&] {
      Node* query = as_node(call.query(i));
      return !bms_overlap(pull_varnos(root, query), index.info->rel->relids) &&
             !contain_volatile_functions(query) &&
             describe_bound_search(call.value(i), call.query(i), &search);
    });
    if (!is_fixed) return NIL;

    for (int n = 0; n < list_length(search.columns); ++n) {
      const auto analyzer = analyzer_for(static_cast<const char*>(list_nth(search.analyzers, n)));
      const IndexColumn* column =
          index.text_column(as_node(list_nth(search.columns, n)), analyzer->spec());
      if (column == nullptr) return NIL;
      fields = pg_call([&] { return lappend_int(fields, column->field); });
    }
  }
  return fields;
}

List* with_first(List* list, int position) {
  void* element = list_nth(list, position);
  return lcons(element, list_delete_nth_cell(list_copy(list), position));
}

}  // namespace

void SuppliedScores::add_from(PlannerInfo* root, const UsableIndex& index, void* expressions) {
  List* candidates = NIL;
  pg_call([&] {
    any_node(expressions, [&](Node* node) {
      if (ScoreCall::in_placeholder(node) != nullptr) candidates = lappend(candidates, node);
      return false;
    });
  });

  ListCell* cell;
  foreach (cell, candidates) {
    auto* placeholder = lfirst_node(PlaceHolderVar, cell);
    if (find(as_node(placeholder)) >= 0) continue;
    FuncExpr* call = pg_call([&] {
      return with_settled_analyzers(root, index.info->rel, castNode(FuncExpr, placeholder->phexpr));
    });
    List* its_fields = fields_of(root, index, ScoreCall(call));
    if (its_fields == NIL) continue;
    pg_call([&] {
      placeholders = lappend(placeholders, placeholder);
      field_ids = lappend(field_ids, its_fields);
    });
  }
}

int SuppliedScores::find(Node* node) const {
  if (!IsA(node, PlaceHolderVar)) return -1;
  ListCell* cell;
  foreach (cell, placeholders) {
    if (lfirst_node(PlaceHolderVar, cell)->phid == castNode(PlaceHolderVar, node)->phid) {
      return foreach_current_index(cell);
    }
  }
  return -1;
}

void SuppliedScores::move_to_front(int position) {
  if (position == 0) return;
  pg_call([&] {
    placeholders = with_first(placeholders, position);
    field_ids = with_first(field_ids, position);
  });
}

}  // namespace winnow
