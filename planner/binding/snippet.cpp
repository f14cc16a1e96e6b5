#include "planner/binding/snippet.hpp"

#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/search.hpp"
#include "planner/binding/text_analyzer.hpp"

extern "C" {
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
}

namespace winnow {
namespace {

constexpr int kStyleArguments = 4;

// An ARRAY[...] that a subquery returns shows its columns only there.
Node* text_of_field(Node* searched, int field, int count) {
  const List* columns = searched_columns(searched);
  if (list_length(columns) == count) {
    return as_node(makeRelabelType(as_expr(shifted(list_nth(columns, field), 0)), TEXTOID, -1,
                                   DEFAULT_COLLATION_OID, COERCE_IMPLICIT_CAST));
  }
  SubscriptingRef* element = makeNode(SubscriptingRef);
  element->refcontainertype = TEXTARRAYOID;
  element->refelemtype = element->refrestype = TEXTOID;
  element->reftypmod = -1;
  element->refcollid = DEFAULT_COLLATION_OID;
  element->refupperindexpr = list_make1(make_constant(INT4OID, Int32GetDatum(field + 1)));
  element->refexpr = as_expr(shifted(searched, 0));
  return as_node(element);
}

// Bound queries, each with the field that the column is in it.
struct Searches {
  List* queries = NIL;
  List* fields = NIL;
  List* texts = NIL;        // that each has searched, with NULL for the column itself
  List* first_texts = NIL;  // of each

  void add(Node* query, int field) {
    queries = lappend(queries, query);
    fields = lappend(fields, make_constant(INT4OID, Int32GetDatum(field)));
  }

  void add_texts(Node* searched, int own_field, int count) {
    first_texts = lappend(first_texts, make_constant(INT4OID, Int32GetDatum(list_length(texts))));
    for (int field = 0; field < count; ++field) {
      texts = lappend(texts, field == own_field ? make_constant(TEXTOID, 0, true)
                                                : text_of_field(searched, field, count));
    }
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
        found.add_texts(as_node(linitial(sides)), equal(list_nth(texts, field), shown) ? field : -1,
                        list_length(texts));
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
  const bool has_row = OidIsValid(catalog->highlight_row_function);
  List* fields = has_row ? list_concat(searches.fields, searches.first_texts) : searches.fields;
  List* arguments = list_make3(column, make_array(catalog->bound_query_type, searches.queries),
                               make_array(INT4OID, fields));
  arguments = list_concat(arguments, list_copy_tail(call->args, style));
  if (has_row) arguments = lappend(arguments, make_array(TEXTOID, searches.texts));
  return as_node(
      makeFuncExpr(has_row ? catalog->highlight_row_function : catalog->highlight_function, TEXTOID,
                   arguments, call->funccollid, call->inputcollid, COERCE_EXPLICIT_CALL));
}

}  // namespace winnow
