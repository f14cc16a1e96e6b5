#include "planner/binding/score.hpp"

#include "am/analysis/searched_value.hpp"
#include "am/pg/node_search.hpp"
#include "executor/score/score_call.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/branches.hpp"
#include "planner/binding/explanation.hpp"
#include "planner/binding/placeholder.hpp"
#include "planner/binding/search.hpp"
#include "planner/binding/table_analyzers.hpp"
#include "planner/binding/visible_rows.hpp"
#include "planner/shard/citus.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

Node* unknown_origin() {
  return refused_score(
      "Their table cannot be told: a DISTINCT, a group or a recursion has mixed them, or they are "
      "changed or scored behind a security barrier.",
      "Call it in the query that has the table or the barrier view in its FROM, and pass the score "
      "on.");
}

// Naming its analyzer would not help, unless local tables inherit from it.
void refuse_foreign_table(Oid table) {
  if (get_rel_relkind(table) != RELKIND_FOREIGN_TABLE || has_subclass(table)) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("winnow.score cannot score foreign table \"%s\"", get_rel_name(table)),
          errdetail("A score depends on word counts, which only the server with the index has."),
          errhint("Compute the score in a view on that server, and read it as a column of the "
                  "foreign table."));
}

// The indexed columns and expressions that a text is made of.
List* indexed_parts(Node* text, Oid table, Level* level) {
  if (text == nullptr || IsA(text, Const)) return NIL;
  if (!IsA(text, List)) {
    text = strip_relabeling(text);
    if (exprType(text) == BOOLOID) return NIL;
    if (!table_analyzer(table, has_subclass(table), text, level->statement).is_none()) {
      return list_make1(IsA(text, Var) ? text : eval_const_expressions(nullptr, text));
    }
    if (IsA(text, Var)) text = as_node(inputs_of_column(castNode(Var, text), table));
  }
  List* parts = NIL;
  for_each_child(text, [&](Node* part) {
    parts = list_concat_unique(parts, indexed_parts(part, table, level));
  });
  return parts;
}

// Whether whoever reads the text can see all of what its words are counted in.
bool shows_all_of(Node* text, const List* parts, Oid table) {
  text = strip_relabeling(eval_const_expressions(nullptr, text));
  if (list_member(parts, text) || IsA(text, Const)) return true;
  if (IsA(text, Var)) {
    const List* virtual_from = inputs_of_column(castNode(Var, text), table);
    return virtual_from == NIL || shows_all_of(as_node(linitial(virtual_from)), parts, table);
  }
  if (!IsA(text, CoalesceExpr)) return false;
  const List* choices = castNode(CoalesceExpr, text)->args;
  return !contain_var_clause(as_node(list_copy_tail(choices, 1))) &&
         shows_all_of(as_node(linitial(choices)), parts, table);
}

// One call, or the sum of several if it would have too many arguments.
template <class Make>
Node* sum_of(List* searches, const Make& make) {
  if (list_length(searches) <= ScoreCall::kMaxSearches) return make(searches);
  const int half = list_length(searches) / 2;
  return make_call(F_FLOAT4PL, FLOAT4OID,
                   list_make2(sum_of(list_copy_head(searches, half), make),
                              sum_of(list_copy_tail(searches, half), make)));
}

// Citus sends a shard SQL, and the shard has a table of its own.
Node* score_for_shards(List* searches) {
  return sum_of(searches, [](List* some) {
    List* arguments = NIL;
    for (const List* sides : items_of<List>(some)) arguments = list_concat(arguments, sides);
    return make_call(search_catalog()->bound_score_function, FLOAT4OID, arguments);
  });
}

// The call's column, and then each searched value.
List* values_of(Node* column, List* searches) {
  List* values = list_make1(column);
  for (const List* sides : items_of<List>(searches)) values = lappend(values, linitial(sides));
  return values;
}

// False for a row that an outer join has filled with NULLs.
Node* is_a_row(Node* column, List* searches, Level* level) {
  if (Node* table = system_column_beside(column, level, TableOidAttributeNumber, OIDOID)) {
    return make_null_test(table, IS_NOT_NULL);
  }
  List* tests = NIL;
  for (Node* value : items_of(values_of(column, searches))) {
    tests = lappend(tests, make_null_test(value, IS_NOT_NULL));
  }
  return shifted(make_orclause(tests), 0);
}

// A search in a column without an index has no word counts, and is only a filter. If all are such
// they stay, and scoring a row says what is missing.
Node* score_here(Node* column, List* searches, const TableOrigin& origin, Node* rows,
                 Level* level) {
  refuse_foreign_table(origin.table);
  if (is_citus_table(origin.table)) return score_for_shards(searches);
  List* all = NIL;
  List* indexed = NIL;
  bool needs_partition = false;  // to decide k1 or b
  for (int i = 0; i < list_length(searches); ++i) {
    bool has_index = false;
    List* counted = NIL;  // for each searched column, the one whose word counts it is scored by
    for (Node* text : items_of(searched_texts(as_node(list_nth(origin.stored, i + 1))))) {
      const List* parts = indexed_parts(text, origin.table, level);
      if (list_length(parts) > 1) {
        return refused_score(
            "The searched text joins several columns, whose words are counted apart.",
            "Search ARRAY[a, b], or index the expression.");
      }
      // Any other expression might mask the column, or be the reader's and leak hidden rows.
      if (rows != nullptr && !shows_all_of(text, parts, origin.table)) {
        return refused_score(
            "Through a security barrier, the searched text must be one that an index has.",
            "Search the column itself, or index the expression.");
      }
      has_index |= parts != NIL;
      needs_partition |= parts != NIL && ranks_by_partition(origin.table, as_node(linitial(parts)));
      counted = lappend(counted, parts != NIL ? linitial(parts) : text);
    }
    if (counted == NIL) {
      return refused_score("The searched array does not show its columns.", "Search ARRAY[a, b].");
    }
    all = lappend(all, lcons(counted, list_copy(list_nth_node(List, searches, i))));
    if (has_index) indexed = lappend(indexed, llast(all));
  }
  if (rows == nullptr && origin.has_policies) rows = rows_under_policies(origin, level);
  Node* partition = needs_partition
                        ? system_column_beside(column, level, TableOidAttributeNumber, OIDOID)
                        : nullptr;
  if (needs_partition && (partition == nullptr || level->scores_groups)) return unknown_origin();
  Node* score = sum_of(indexed != NIL ? indexed : all, [&](List* some) {
    return as_node(ScoreCall::make(origin.table, some, as_expr(shifted(rows, 0)),
                                   as_expr(shifted(partition, 0))));
  });
  if (origin.may_be_null_extended) {
    score = make_case(list_make1(is_a_row(column, searches, level)), list_make1(score), nullptr);
  }
  return level->may_have_placeholders && !level->scores_groups ? mark_for_the_scan(score) : score;
}

// Inside, a score could not read the item's neighbours. Behind a barrier it may be computed for
// hidden rows too, so its words must be the same for all.
bool have_movable_words(List* searches, const FromItem& item) {
  const Var* source = item.column;
  for (const List* sides : items_of<List>(item.is_barrier() ? searches : NIL)) {
    if (source->varlevelsup > 0 ||
        reads_own_column(as_node(lsecond(sides)), item.entry, source->varno)) {
      return false;
    }
  }
  return !any_node_below(searches, [&](Node* node, Index below) {
    const auto* column = reinterpret_cast<const Var*>(node);
    if (!IsA(node, Var) || column->varlevelsup < below) return false;
    return column->varlevelsup == source->varlevelsup + below ? column->varno != source->varno
                                                              : item.is_barrier();
  });
}

Node* score_of(Node* column, List* searches, Node* rows, Level* level, Oid type);

// Has each branch return the score of its own table, from that table's index. Null if one cannot.
Node* score_inside(Node* column, List* searches, Node* rows, Level* level, Oid type) {
  searches = castNode(List, without_aliases(searches, level));
  const FromItem item(column, level);
  if (item.entry == nullptr || !have_movable_words(searches, item) ||
      !pass_barrier(item, values_of(column, searches), level, &rows)) {
    return nullptr;
  }
  return item.add_output_from(lcons(column, list_copy(searches)), [&](Node* moved, Level* inner) {
    Node* its_column = as_node(linitial(castNode(List, moved)));
    List* all = list_copy_tail(castNode(List, moved), 1);
    List* its_searches = NIL;
    for (List* sides : items_of<List>(all)) {
      if (are_of_one_table(its_column, as_node(linitial(sides)), inner)) {
        its_searches = lappend(its_searches, sides);
      }
    }
    // A branch with no WHERE would be merged, and could then have no placeholder.
    Node*& where = inner->query->jointree->quals;
    if (item.branches().size() > 1 && where == nullptr && inner->root == nullptr) {
      where = makeBoolConst(true, false);
    }
    if (its_searches != NIL) return score_of(its_column, its_searches, rows, inner, type);
    // A branch that returns a constant in place of the searched column matches nothing by it.
    return contain_var_clause(as_node(all)) ? nullptr : as_type(zero_score(), type);
  });
}

// CASE WHEN number = 1 THEN the score for the first table ..., computed from the rows' texts.
Node* score_outside(Node* column, List* searches, Node* rows, Level* level) {
  List* tables = NIL;
  Node* number = number_tables(values_of(column, searches), rows, level, &tables);
  if (number == nullptr) return nullptr;
  List* tests = NIL;
  List* scores = NIL;
  for (const NumberedTable* table : items_of<NumberedTable>(tables)) {
    Node* its_number = make_constant(INT4OID, Int32GetDatum(list_length(tests) + 1));
    tests = lappend(tests, make_call(F_INT4EQ, BOOLOID, list_make2(number, its_number)));
    scores = lappend(scores, score_here(column, searches, table->origin, table->rows, level));
  }
  return shifted(make_case(tests, scores, nullptr), 0);
}

// `rows` lists the rows that count, once a barrier has been passed.
Node* score_of(Node* column, List* searches, Node* rows, Level* level, Oid type) {
  check_stack_depth();
  const TableOrigin origin = table_origin(values_of(column, searches), level);
  if (!OidIsValid(origin.table) || origin.passes_a_union) {
    if (Node* score = score_inside(column, searches, rows, level, type)) return score;
  }
  return as_type(OidIsValid(origin.table) ? score_here(column, searches, origin, rows, level)
                                          : score_outside(column, searches, rows, level),
                 type);
}

// Grouping sets may make the text NULL, so nothing below them can score it.
Node* score_after_grouping(List* searches, Level* level) {
  Node* text = as_node(linitial(linitial_node(List, searches)));
  const TableOrigin origin = table_origin(list_make2(text, text), level);
  if (!OidIsValid(origin.table)) return unknown_origin();
  Level above = *level;
  above.scores_groups = true;
  return score_here(text, searches, origin, nullptr, &above);
}

// winnow.bound_score(value, bound query [, value, query]...). A cast from varchar may have been
// lost in printing.
List* listed_searches(const List* arguments, Level* level) {
  List* searches = NIL;
  for (int i = 0; i < list_length(arguments); i += 2) {
    Node* value = as_node(list_nth(arguments, i));
    Node* query = i + 1 < list_length(arguments) ? as_node(list_nth(arguments, i + 1)) : nullptr;
    if (query == nullptr || exprType(query) != search_catalog()->bound_query_type ||
        (!IsBinaryCoercible(exprType(value), TEXTOID) &&
         shape_of_type(exprType(value)) == TextShape::Plain) ||
        !are_of_one_table(as_node(linitial(arguments)), value, level)) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("winnow.bound_score takes pairs of one table's text and a winnow.bound_query"),
              errhint("Use winnow.score."));
    }
    searches = lappend(searches, list_make2(value, query));
  }
  return searches;
}

}  // namespace

bool lists_its_searches(const FuncExpr* call) {
  return get_func_variadictype(call->funcid) == ANYOID;
}

Node* zero_score() { return make_constant(FLOAT4OID, Float4GetDatum(0)); }

Node* bind_score(const FuncExpr* call, Site site) {
  Node* column = as_node(linitial(call->args));
  FoundSearches found = {};
  if (lists_its_searches(call)) {
    found.searches = listed_searches(call->args, site.level);
  } else if (list_length(call->args) == 2) {
    Node* query = bind_query(column, as_node(lsecond(call->args)), site.level);
    found.searches = list_make1(list_make2(column, query));
    if (site.level->query->groupingSets != NIL)
      return score_after_grouping(found.searches, site.level);
  } else {
    found = find_searches(column, site);
    if (contain_volatile_functions(as_node(found.searches))) {
      return refused_score(
          "The words of a search are volatile, so the score might get other ones.",
          "Compute them in a MATERIALIZED WITH query, or mark their function STABLE.");
    }
  }
  if (found.searches == NIL) return nullptr;
  Node* rows = nullptr;
  if (found.barrier != nullptr) {
    rows = rows_of_barrier(found.barrier, lcons(linitial(found.outside), found.outside));
    if (rows == nullptr) return unknown_origin();
  }
  Node* score = score_of(column, found.searches, rows, site.level, call->funcresulttype);
  return score != nullptr ? score : unknown_origin();
}

}  // namespace winnow
