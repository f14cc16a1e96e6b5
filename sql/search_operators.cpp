// The entry points of the search operators, bound and as written, and of binding at run time.
#include "sql/entry_point.hpp"

#include <array>

#include "am/analysis/query_datum.hpp"
#include "am/analysis/query_source.hpp"
#include "am/analysis/row_search.hpp"
#include "am/analysis/searched_value.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/late.hpp"
#include "sql/call_memo.hpp"
#include "text/query/expression_text.hpp"
#include "text/query/search_memory.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "utils/array.h"

WINNOW_SQL_FUNCTION(winnow_search_support);
WINNOW_SQL_FUNCTION(winnow_search_unbound);
WINNOW_SQL_FUNCTION(winnow_search_text);
WINNOW_SQL_FUNCTION(winnow_search_text_stable);
WINNOW_SQL_FUNCTION(winnow_search_array);
WINNOW_SQL_FUNCTION(winnow_search_array_stable);
WINNOW_SQL_FUNCTION(winnow_search_jsonb);
WINNOW_SQL_FUNCTION(winnow_search_jsonb_stable);
WINNOW_SQL_FUNCTION(winnow_bind);
WINNOW_SQL_FUNCTION(winnow_bind_each);
}

namespace winnow {
namespace {

// The check depends on the query alone, so it tells nothing about any row.
RowSearch& prepare_search(FunctionCallInfo fcinfo, bool is_leakproof) {
  const DatumBytes query(PG_GETARG_DATUM(1));
  const auto hash_words = [&] { return hash_of_words(query.view()); };
  return call_memo<RowSearch>(fcinfo).get(std::array{query.view()}, hash_words, [&] {
    auto search = std::make_unique<RowSearch>(PG_GETARG_DATUM(1));
    if (is_leakproof && search->uses_dictionaries()) {
      WINNOW_RAISE(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                   errmsg("operator winnow.@@@ does not take an analyzer with dictionaries"),
                   errhint("Use winnow.@@~, which is not leakproof."));
    }
    return search;
  });
}

Datum search_bound(FunctionCallInfo fcinfo, TextShape shape, bool is_leakproof) {
  PG_RETURN_BOOL(pg_entry(
      [&] { return prepare_search(fcinfo, is_leakproof).matches(PG_GETARG_DATUM(0), shape); }));
}

// Null if the caller does not show it.
Node* left_side_of(Node* call) {
  WrittenSearch written;
  return call != nullptr && match_written_search(call, &written) ? written.left : nullptr;
}

// Whether that is known, so that the default analyzer is the right one.
bool searches_no_column(Node* left) {
  return left != nullptr && !any_node(left, [](Node* node) {
           return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, Param) ||
                  IsA(node, SubPlan);
         });
}

// Whether it is an ARRAY[...] in which name:word may refer to an element.
bool lists_a_column(Node* left) {
  const List* elements = left == nullptr ? NIL : searched_columns(left);
  for (int i = 0; i < list_length(elements); ++i) {
    if (IsA(list_nth(elements, i), Var)) return true;
  }
  return false;
}

// Runs where the planner could not bind the operator, or evaluates it before trying to.
bool search_unbound(FunctionCallInfo fcinfo) {
  const SearchCatalog* catalog = pg_call(search_catalog);
  const Oid function = fcinfo->flinfo->fn_oid;
  const auto written = catalog != nullptr ? catalog->written_operator(function) : std::nullopt;
  if (!written) throw_unknown_analyzer();
  const Expression expression = expression_of(*written, PG_GETARG_DATUM(1));
  Node* left = pg_call([&] { return left_side_of(fcinfo->flinfo->fn_expr); });
  if (named_analyzer(expression) == nullptr && !pg_call([&] { return searches_no_column(left); })) {
    throw_unknown_analyzer();
  }
  const TextShape shape = shape_of_first_argument(fcinfo->flinfo);
  std::vector<ColumnBinding> columns = {{.shape = shape}};
  if (shape == TextShape::Array && left != nullptr &&
      pg_call([&] { return lists_columns(left); })) {
    // An empty array is as one whose only column is NULL.
    columns.assign(std::max<size_t>(array_elements(PG_GETARG_DATUM(0)).size(), 1), {});
    if (pg_call([&] { return lists_a_column(left); })) columns[0].name = kUnknownName;
  }
  return RowSearch(make_bound_query(expression, std::move(columns)))
      .matches(PG_GETARG_DATUM(0), shape);
}

struct BindArguments {
  explicit BindArguments(FunctionCallInfo fcinfo)
      : type(pg_call([&] { return get_fn_expr_argtype(fcinfo->flinfo, 0); })),
        search(search_operator_of(PG_GETARG_DATUM(1), type)),
        columns(read_columns(Utf8Datum(PG_GETARG_DATUM(2)).view())) {}

  Oid type;
  SearchOperator search;
  std::vector<ColumnBinding> columns;
};

Datum bind_one(FunctionCallInfo fcinfo) {
  const BindArguments arguments(fcinfo);
  const bool is_array =
      arguments.type == TEXTARRAYOID || arguments.type == pg_call(search_catalog)->query_array_type;
  return make_bound_query(
      (is_array ? expression_of_any : expression_of)(arguments.search, PG_GETARG_DATUM(0)),
      arguments.columns);
}

Datum bind_each(FunctionCallInfo fcinfo) {
  const BindArguments arguments(fcinfo);
  const Oid type = pg_call(search_catalog)->bound_query_type;
  ArrayBuildState* array =
      pg_call([&] { return initArrayResult(type, CurrentMemoryContext, false); });
  QueryMemory memory;
  for (const std::optional<Datum>& words : array_elements(PG_GETARG_DATUM(0))) {
    const Datum bound =
        words ? make_bound_query(expression_of(arguments.search, *words), arguments.columns) : 0;
    // It is copied into the list, the array and the memo.
    if (words) memory.take(4 * DatumBytes(bound).view().size());
    pg_call([&] { accumArrayResult(array, bound, !words, type, CurrentMemoryContext); });
  }
  return pg_call([&] { return makeArrayResult(array, CurrentMemoryContext); });
}

// A sequential scan calls these for each row, mostly with the same words.
Datum bind_once(FunctionCallInfo fcinfo, Datum (*bind)(FunctionCallInfo)) {
  const auto remembered = [&] {
    return std::make_unique<std::string>(DatumBytes(bind(fcinfo)).view());
  };
  // This refuses a first argument that has no length, before the memo reads one.
  if (fcinfo->flinfo->fn_extra == nullptr) {
    search_operator_of(PG_GETARG_DATUM(1),
                       pg_call([&] { return get_fn_expr_argtype(fcinfo->flinfo, 0); }));
  }
  const DatumBytes words(PG_GETARG_DATUM(0));
  const DatumBytes search(PG_GETARG_DATUM(1));
  const DatumBytes columns(PG_GETARG_DATUM(2));
  const std::array key = {columns.view(), search.view(), words.view()};  // the shortest test first
  const auto hash_words = [&] { return std::hash<std::string_view>()(words.view()); };
  return bytes_to_datum(call_memo<std::string>(fcinfo).get(key, hash_words, remembered));
}

}  // namespace
}  // namespace winnow

using winnow::pg_entry;
using winnow::TextShape;

Datum winnow_search_support(PG_FUNCTION_ARGS) { return winnow::answer_planner(fcinfo); }

Datum winnow_search_unbound(PG_FUNCTION_ARGS) {
  PG_RETURN_BOOL(pg_entry([&] { return winnow::search_unbound(fcinfo); }));
}

Datum winnow_search_text(PG_FUNCTION_ARGS) {
  return winnow::search_bound(fcinfo, TextShape::Plain, true);
}

Datum winnow_search_text_stable(PG_FUNCTION_ARGS) {
  return winnow::search_bound(fcinfo, TextShape::Plain, false);
}

Datum winnow_search_array(PG_FUNCTION_ARGS) {
  return winnow::search_bound(fcinfo, TextShape::Array, true);
}

Datum winnow_search_array_stable(PG_FUNCTION_ARGS) {
  return winnow::search_bound(fcinfo, TextShape::Array, false);
}

Datum winnow_search_jsonb(PG_FUNCTION_ARGS) {
  return winnow::search_bound(fcinfo, TextShape::Json, true);
}

Datum winnow_search_jsonb_stable(PG_FUNCTION_ARGS) {
  return winnow::search_bound(fcinfo, TextShape::Json, false);
}

Datum winnow_bind(PG_FUNCTION_ARGS) {
  return pg_entry([&] { return winnow::bind_once(fcinfo, winnow::bind_one); });
}

Datum winnow_bind_each(PG_FUNCTION_ARGS) {
  return pg_entry([&] { return winnow::bind_once(fcinfo, winnow::bind_each); });
}
