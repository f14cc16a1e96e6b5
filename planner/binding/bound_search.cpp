#include "planner/binding/bound_search.hpp"

#include "am/analysis/query_datum.hpp"
#include "am/analysis/query_source.hpp"
#include "am/analysis/searched_value.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "text/analysis/analyzer_spec.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

char* copy_string(const std::string& text) {
  return pg_call([&] { return pstrdup(text.c_str()); });
}

// For an array of text or of queries. NIL unless the expression shows them.
List* elements_of(Node* array) {
  if (IsA(array, ArrayExpr) && !castNode(ArrayExpr, array)->multidims) {
    return castNode(ArrayExpr, array)->elements;
  }
  if (!IsA(array, Const) || castNode(Const, array)->constisnull) return NIL;
  const Oid type = get_element_type(exprType(array));
  List* elements = NIL;
  pg_entry([&] {
    for (const std::optional<Datum>& value : array_elements(castNode(Const, array)->constvalue)) {
      pg_call(
          [&] { elements = lappend(elements, make_constant(type, value.value_or(0), !value)); });
    }
  });
  return elements;
}

Naming naming_of_query(Node* query) {
  if (IsA(query, Const)) {
    if (castNode(Const, query)->constisnull) return {};
    return pg_entry([&] {
      const Expression expression =
          expression_of(SearchOperator::Built, castNode(Const, query)->constvalue);
      const std::string* options = named_analyzer(expression);
      return Naming{.options = options == nullptr ? nullptr : copy_string(*options)};
    });
  }
  if (!IsA(query, FuncExpr)) return {.is_known = false};
  const FuncExpr* call = castNode(FuncExpr, query);
  if (get_func_namespace(call->funcid) != search_catalog()->schema) return {.is_known = false};

  // A builder takes words, or wraps a query. Only winnow.analyzed wraps one with a text.
  if (OidIsValid(get_func_variadictype(call->funcid))) return {};  // its parts may name none
  Node* first = as_node(linitial(call->args));
  if (IsA(first, NamedArgExpr)) return {.is_known = false};
  if (exprType(first) != search_catalog()->query_type) return {};
  Node* last = as_node(llast(call->args));
  if (exprType(last) != TEXTOID) return naming_of_query(first);
  if (!IsA(last, Const) || castNode(Const, last)->constisnull) return {.is_known = false};
  return {.options = pg_entry([&] {
            const Utf8Datum options(castNode(Const, last)->constvalue);
            return copy_string(AnalyzerSpec::parse(options.view()).to_string());
          })};
}

// The call of winnow.bind that the operand is, if its analyzers are the same for all rows.
const FuncExpr* as_bind_call(Expr* operand) {
  if (!IsA(operand, FuncExpr)) return nullptr;
  const FuncExpr* call = castNode(FuncExpr, operand);
  if (call->funcid != search_catalog()->bind_function) return nullptr;
  for (void* argument : {lsecond(call->args), lthird(call->args)}) {
    if (!IsA(argument, Const) || castNode(Const, argument)->constisnull) return nullptr;
  }
  return call;
}

// The analyzers' options, as C strings. NIL if the operand does not show them.
List* operand_analyzers(Expr* operand, bool* are_final, TextShape* shape) {
  const FuncExpr* call = as_bind_call(operand);
  *are_final = call == nullptr && IsA(operand, Const) && !castNode(Const, operand)->constisnull;
  if (call != nullptr) {
    Node* words = as_node(linitial(call->args));
    const Datum name = lsecond_node(Const, call->args)->constvalue;
    const Oid type = exprType(words);
    *are_final =
        naming_of(pg_entry([&] { return search_operator_of(name, type); }), words).is_known;
  } else if (!*are_final) {
    return NIL;
  }
  return pg_entry([&] {
    std::vector<ColumnBinding> columns;
    if (call != nullptr) {
      columns = read_columns(Utf8Datum(lthird_node(Const, call->args)->constvalue).view());
    } else {
      const DatumBytes bytes(castNode(Const, operand)->constvalue);
      ByteReader in(bytes_of(bytes.view()));
      columns = QuerySource::read(in).columns;
    }
    List* options = NIL;
    for (const ColumnBinding& column : columns) {
      if (column.options == kUnknownOptions) return NIL;
      *shape = column.shape;
      options = pg_call([&] { return lappend(options, pstrdup(column.options.c_str())); });
    }
    return options;
  });
}

}  // namespace

bool match_written_search(Node* node, WrittenSearch* written) {
  const Oid function = added_function(node);
  const SearchCatalog* catalog = OidIsValid(function) ? search_catalog() : nullptr;
  const auto search = catalog != nullptr ? catalog->written_operator(function) : std::nullopt;
  if (!search) return false;
  const List* sides = IsA(node, FuncExpr) ? castNode(FuncExpr, node)->args
                      : IsA(node, OpExpr) ? castNode(OpExpr, node)->args
                                          : castNode(ScalarArrayOpExpr, node)->args;
  *written = {*search, as_node(linitial(sides)), as_node(lsecond(sides))};
  return true;
}

// An array is known only where it is certain that no element names one.
Naming naming_of(SearchOperator search, Node* words) {
  if (search != SearchOperator::Built) return {};
  if (exprType(words) == search_catalog()->query_type) return naming_of_query(words);
  const List* queries = elements_of(words);
  bool names_none = queries != NIL || IsA(words, Const);
  for (int i = 0; i < list_length(queries) && names_none; ++i) {
    const Naming naming = naming_of_query(as_node(list_nth(queries, i)));
    names_none = naming.is_known && naming.options == nullptr;
  }
  return {.is_known = names_none};
}

bool is_bound_search(Node* clause) {
  if (!IsA(clause, OpExpr) || castNode(OpExpr, clause)->opno < FirstNormalObjectId) return false;
  const SearchCatalog* catalog = search_catalog();
  return catalog != nullptr && catalog->is_bound_operator(castNode(OpExpr, clause)->opno);
}

bool match_bound_search(Node* clause, BoundSearch* search) {
  if (!is_bound_search(clause)) return false;
  const List* sides = castNode(OpExpr, clause)->args;
  return describe_bound_search(as_expr(linitial(sides)), as_expr(lsecond(sides)), search);
}

bool describe_bound_search(Expr* left, Expr* query, BoundSearch* search) {
  *search = {.left = left, .query = query};
  TextShape shape = TextShape::Plain;
  search->analyzers = operand_analyzers(query, &search->analyzers_are_final, &shape);
  const TextShape of_left = shape_of_type(exprType(as_node(left)));
  search->is_array = of_left == TextShape::Array && shape == TextShape::Plain;
  if (!search->is_array && shape != of_left) return false;
  search->columns = search->is_array ? searched_columns(as_node(left))
                                     : list_make1(strip_relabeling(as_node(left)));
  return search->columns != NIL && list_length(search->columns) == list_length(search->analyzers);
}

List* searched_columns(Node* left) {
  const Oid type = exprType(left);
  if (type == TEXTOID || !type_is_array(type)) return list_make1(strip_relabeling(left));
  List* columns = NIL;
  for (Node* element : items_of(elements_of(strip_relabeling(left)))) {
    columns = lappend(columns, strip_relabeling(element));
  }
  return columns;
}

bool lists_columns(Node* array) {
  array = strip_relabeling(array);
  if (IsA(array, ArrayExpr)) return castNode(ArrayExpr, array)->elements != NIL;
  return IsA(array, Const) && type_is_array(exprType(array)) && elements_of(array) != NIL;
}

List* searched_texts(Node* left) {
  return lists_columns(left) ? searched_columns(left) : list_make1(strip_relabeling(left));
}

Oid added_function(Node* node) {
  const Oid function = IsA(node, FuncExpr)            ? castNode(FuncExpr, node)->funcid
                       : IsA(node, OpExpr)            ? castNode(OpExpr, node)->opfuncid
                       : IsA(node, ScalarArrayOpExpr) ? castNode(ScalarArrayOpExpr, node)->opfuncid
                                                      : InvalidOid;
  return function >= FirstNormalObjectId ? function : InvalidOid;
}

Oid function_of(const RangeTblEntry* entry) {
  if (entry->functions == NIL) return InvalidOid;
  return added_function(linitial_node(RangeTblFunction, entry->functions)->funcexpr);
}

bool has_our_call(void* tree, Oid result_type) {
  return any_node(tree, [result_type](Node* node) {
    return is_in_our_library(added_function(node)) &&
           (OidIsValid(result_type) ? exprType(node) == result_type
                                    : exprType(node) != search_catalog()->query_type);
  });
}

int operator_location(Node* search) {
  if (IsA(search, OpExpr)) return castNode(OpExpr, search)->location;
  return IsA(search, FuncExpr) ? castNode(FuncExpr, search)->location
                               : castNode(ScalarArrayOpExpr, search)->location;
}

}  // namespace winnow
