#include "planner/binding/snippet.hpp"

#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/search.hpp"
#include "planner/binding/text_analyzer.hpp"

extern "C" {
#include "catalog/pg_type.h"
}

namespace winnow {
namespace {

constexpr int kStyleArguments = 4;

// Bound queries, each with the field that the column is in it.
struct Searches {
  List* queries = NIL;
  List* fields = NIL;

  void add(Node* query, int field) {
    queries = lappend(queries, query);
    fields = lappend(fields, make_constant(INT4OID, Int32GetDatum(field)));
  }
};

Node* stored_form(Node* expression, Level* level) {
  return as_stored(definition_of(expression, level).expression);
}

// A search of `subject || body` marks both.
Searches searches_of(Node* column, List* searches, Level* level) {
  Node* shown = stored_form(column, level);
  Searches found;
  for (const List* sides : items_of<List>(searches)) {
    const List* texts = searched_columns(stored_form(as_node(linitial(sides)), level));
    for (int field = 0; field < list_length(texts); ++field) {
      if (any_node(list_nth(texts, field), [&](Node* part) { return equal(part, shown); })) {
        found.add(shifted(lsecond(sides), 0), field);
      }
    }
  }
  return found;
}

}  // namespace

Node* bind_snippet(const FuncExpr* call, Site site, bool may_mark_nothing) {
  Node* column = as_node(linitial(call->args));
  const int style = list_length(call->args) - kStyleArguments;
  Searches searches;
  if (style == 2) {
    searches.add(bind_query(column, as_node(lsecond(call->args)), site.level), 0);
  } else if (!may_mark_nothing) {
    List* written = find_searches(column, site).searches;
    if (written == NIL) return nullptr;
    searches = searches_of(column, written, site.level);
  }
  const SearchCatalog* catalog = search_catalog();
  List* arguments = list_make3(column, make_array(catalog->bound_query_type, searches.queries),
                               make_array(INT4OID, searches.fields));
  return as_node(makeFuncExpr(catalog->highlight_function, TEXTOID,
                              list_concat(arguments, list_copy_tail(call->args, style)),
                              call->funccollid, call->inputcollid, COERCE_EXPLICIT_CALL));
}

}  // namespace winnow
