#include "planner/binding/snippet.hpp"

#include "am/analysis/searched_value.hpp"
#include "am/pg/find_function.hpp"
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
    const List* texts = searched_texts(stored_form(as_node(linitial(sides)), level));
    for (int field = 0; field < list_length(texts); ++field) {
      if (any_node(list_nth(texts, field), [&](Node* part) { return equal(part, shown); })) {
        found.add(shifted(lsecond(sides), 0), field);
        // The other texts travel in a text[], which cannot hold an array or a jsonb.
        Node* text = as_node(list_nth(texts, field));
        const bool is_own = equal(text, shown) || shape_of_type(exprType(text)) != TextShape::Plain;
        found.add_texts(as_node(linitial(sides)), is_own ? field : -1, list_length(texts));
      }
    }
  }
  return found;
}

// The form of winnow.highlight that takes these. Invalid if there is none.
Oid highlight_function(const List* arguments) {
  std::array<Oid, FUNC_MAX_ARGS> types{};
  std::ranges::transform(items_of(arguments), types.begin(), exprType);
  return find_function(search_catalog()->schema, "highlight",
                       std::span(types).first(list_length(arguments)));
}

}  // namespace

bool has_own_query(const FuncExpr* call) {
  return list_length(call->args) > 1 &&
         exprType(as_node(lsecond(call->args))) == search_catalog()->query_type;
}

Node* bind_snippet(const FuncExpr* call, Site site, bool may_mark_nothing) {
  Node* column = as_node(linitial(call->args));
  const int style = has_own_query(call) ? 2 : 1;
  if (exprType(column) == TEXTARRAYOID && !IsA(column, Const) &&
      lists_columns(definition_of(column, site.level).expression)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a snippet cannot be made of ARRAY[a, b]"), errhint("Make one of each column."));
  }
  Searches searches;
  if (style == 2) {
    searches.add(bind_query(column, as_node(lsecond(call->args)), site.level), 0);
  } else if (!may_mark_nothing) {
    List* written = find_searches(column, site).searches;
    if (written == NIL) return nullptr;
    searches = searches_of(column, written, site.level);
  }
  List* arguments =
      list_make3(column, make_array(search_catalog()->bound_query_type, searches.queries),
                 make_array(INT4OID, list_concat_copy(searches.fields, searches.first_texts)));
  arguments = list_concat(arguments, list_copy_tail(call->args, style));
  arguments = lappend(arguments, make_array(TEXTOID, searches.texts));
  if (!OidIsValid(highlight_function(arguments))) {  // until the SQL of 0.1.0 is updated
    arguments = list_delete_last(arguments);
    lthird(arguments) = make_array(INT4OID, searches.fields);
  }
  return as_node(makeFuncExpr(highlight_function(arguments), call->funcresulttype, arguments,
                              call->funccollid, call->inputcollid, COERCE_EXPLICIT_CALL));
}

}  // namespace winnow
