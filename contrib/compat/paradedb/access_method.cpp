// The access method paradedb: a winnow index that takes ParadeDB's parameters, and refuses the
// searches that would mean something else here.
#include "am/pg/expressions.hpp"
#include "sql/entry_point.hpp"

#include <algorithm>

#include "am/analysis/search_catalog.hpp"
#include "am/index/handler.hpp"
#include "am/index/options.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/filter/usable_index.hpp"

extern "C" {
#include "access/reloptions.h"
#include "access/transam.h"
#include "commands/defrem.h"
#include "optimizer/appendinfo.h"
#include "optimizer/paths.h"
#include "utils/builtins.h"

WINNOW_SQL_FUNCTION(winnow_paradedb_handler);
WINNOW_SQL_FUNCTION(winnow_paradedb_all);
WINNOW_SQL_FUNCTION(winnow_paradedb_key_query_in);
}

namespace winnow {
namespace {

set_rel_pathlist_hook_type previous_hook = nullptr;

// A winnow index needs no key field.
bytea* parse_parameters(Datum parameters, bool validate) {
  List* kept = NIL;
  ListCell* cell;
  foreach (cell, untransformRelOptions(parameters)) {
    DefElem* parameter = lfirst_node(DefElem, cell);
    const std::string_view name = parameter->defname;
    if (name == kPartitionOption || name == kPrecedenceOption || name == "target_segment_count") {
      kept = lappend(kept, parameter);
    } else if (validate && name != "key_field") {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("pg_winnow_paradedb does not support parameter \"%s\"", parameter->defname),
              errhint("It has key_field, partition_by, precedence and target_segment_count. Choose "
                      "a column's tokenizer with a cast, such as (column::pdb.unicode_words)."));
    }
  }
  return parse_index_options(transformRelOptions(0, kept, nullptr, nullptr, false, false),
                             validate);
}

// Also those of a search with ANY or ALL that could not become one search.
List* columns_searched_in(void* expression) {
  List* columns = NIL;
  any_node(expression, [&](Node* node) {
    const bool is_each = IsA(node, ScalarArrayOpExpr);
    if (!is_each && !IsA(node, OpExpr)) return false;
    const Oid oid =
        is_each ? castNode(ScalarArrayOpExpr, node)->opno : castNode(OpExpr, node)->opno;
    if (!search_catalog()->is_bound_operator(oid)) return false;
    const List* sides =
        is_each ? castNode(ScalarArrayOpExpr, node)->args : castNode(OpExpr, node)->args;
    columns = list_concat(columns, searched_columns(as_node(linitial(sides))));
    return false;
  });
  return columns;
}

// What the select list and HAVING search, in a partition's own column numbers.
List* columns_searched_in_output(PlannerInfo* root, Index varno) {
  AppendRelInfo* link = root->append_rel_array == nullptr ? nullptr : root->append_rel_array[varno];
  if (link == nullptr) {
    return columns_searched_in(list_make2(root->processed_tlist, root->parse->havingQual));
  }
  Node* columns = as_node(columns_searched_in_output(root, link->parent_relid));
  return reinterpret_cast<List*>(adjust_appendrel_attrs(root, columns, 1, &link));
}

List* searched_columns_of(PlannerInfo* root, const RelOptInfo* relation) {
  List* columns = columns_searched_in_output(root, relation->relid);
  ListCell* cell;
  foreach (cell, list_concat_copy(relation->baserestrictinfo, relation->joininfo)) {
    columns = list_concat(columns, columns_searched_in(lfirst_node(RestrictInfo, cell)->clause));
  }
  return columns;
}

// ParadeDB compares a literal whole. Here it is a keyword, which a search would split into words.
void refuse_searches_in_literals(PlannerInfo* root, RelOptInfo* relation, Oid method) {
  const List* columns = pg_call([&] { return searched_columns_of(root, relation); });
  const std::vector<UsableIndex> indexes = usable_indexes(relation);
  for (int i = 0; i < list_length(columns); ++i) {
    Node* column = as_node(list_nth(columns, i));
    const auto has_words = [&](const UsableIndex& index) {
      return index.first_text_column(column) != nullptr;
    };
    const auto has_literal = [&](const UsableIndex& index) {
      const IndexColumn* stored = index.value_column(column);
      return index.info->relam == method && stored != nullptr && !stored->codec.traits().is_set();
    };
    if (std::none_of(indexes.begin(), indexes.end(), has_words) &&
        std::any_of(indexes.begin(), indexes.end(), has_literal)) {
      WINNOW_RAISE(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                   errmsg("pg_winnow_paradedb does not support search operators on a pdb.literal "
                          "column"),
                   errhint("Use =, IN or LIKE 'prefix%%', which the index answers."));
    }
  }
}

void check_searches(PlannerInfo* root, RelOptInfo* relation, Index varno, RangeTblEntry* entry) {
  if (previous_hook != nullptr) previous_hook(root, relation, varno, entry);
  ListCell* cell;
  foreach (cell, relation->indexlist) {
    const Oid method = lfirst_node(IndexOptInfo, cell)->relam;
    if (method >= FirstNormalObjectId && method == get_am_oid("paradedb", true)) {
      return pg_entry([&] { refuse_searches_in_literals(root, relation, method); });
    }
  }
}

}  // namespace
}  // namespace winnow

using namespace winnow;

// The planner opens an index before it makes paths, so only backends that meet one pay for the
// hook.
Datum winnow_paradedb_handler(FunctionCallInfo /*fcinfo*/) {
  static bool is_hooked = false;
  if (!std::exchange(is_hooked, true)) {
    previous_hook = std::exchange(set_rel_pathlist_hook, check_searches);
  }
  IndexAmRoutine* routine = make_index_routine();
  routine->amoptions = parse_parameters;
  routine->amstorage = true;  // a pdb.literal is stored as text
  PG_RETURN_POINTER(routine);
}

// The only value of type pdb.every_row.
Datum winnow_paradedb_all(FunctionCallInfo /*fcinfo*/) { return CStringGetTextDatum(""); }

Datum winnow_paradedb_key_query_in(FunctionCallInfo /*fcinfo*/) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("pg_winnow_paradedb does not support query strings on a column that is not text"),
          errhint("Search the text column itself, as in description @@@ 'words', and filter with "
                  "plain SQL."));
  pg_unreachable();
}
