#include "planner/binding/search.hpp"

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/query_datum.hpp"
#include "am/analysis/query_source.hpp"
#include "am/analysis/searched_value.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/pg/find_function.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/statement.hpp"
#include "planner/binding/text_analyzer.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

struct Operand {
  Node* expression;  // null if the left side does not show its columns
  bool is_leakproof;
};

Node* text_constant(const char* text) { return make_constant(TEXTOID, CStringGetTextDatum(text)); }

// For `name:word`. Null unless it is a table's column.
const char* name_of(Node* column, Level* level) {
  const Definition origin = definition_of(column, level);
  if (!IsA(origin.expression, Var)) return nullptr;
  const Var* stored = castNode(Var, origin.expression);
  if (level->query == nullptr) return kUnknownName;
  const RangeTblEntry* table = entry_of(stored, origin.level);
  if (table == nullptr || table->rtekind != RTE_RELATION) return nullptr;
  return get_attname(table->relid, stored->varattno, true);
}

// Two constants are joined at once, so that the analyzers show before the planner has begun.
Node* concatenate(Node* first, Node* second) {
  if (!IsA(first, Const) || !IsA(second, Const)) {
    return make_call(F_TEXTCAT, TEXTOID, list_make2(first, second));
  }
  return make_constant(TEXTOID, DirectFunctionCall2(textcat, castNode(Const, first)->constvalue,
                                                    castNode(Const, second)->constvalue));
}

// One column of the last argument of winnow.bind.
Node* describe_column(const char* name, AnalyzerChoice choice, TextShape shape) {
  Node* known = make_constant(TEXTOID, pg_entry([&] {
                                std::string buffer;
                                std::string text = print_columns(
                                    {{std::string(to_utf8(name != nullptr ? name : "", buffer)),
                                      choice.options != nullptr ? choice.options : "", shape}});
                                if (choice.by_row != nullptr)
                                  text.pop_back();  // the quote that ends its options
                                return utf8_to_datum(text);
                              }));
  if (choice.by_row == nullptr) return known;
  Node* escaped = make_call(F_REPLACE, TEXTOID,
                            list_make3(choice.by_row, text_constant("'"), text_constant("''")));
  return concatenate(concatenate(known, escaped), text_constant("'"));
}

// Only making a bound query can fail, never matching a row. Dictionaries cannot promise that.
bool is_leakproof(AnalyzerChoice choice) {
  if (choice.by_row != nullptr || choice.is_unknown()) return false;
  return choice.is_none() ||
         pg_entry([&] { return analyzer_for(choice.options)->spec().dictionaries.empty(); });
}

// Before 17 the type winnow.query[] is no member of the extension, so postgres_fdw does not send
// it.
void unpack_parts(FuncExpr* call) {
  Node* parts = call->funcvariadic ? as_node(linitial(call->args)) : nullptr;
  if (parts == nullptr || !IsA(parts, ArrayExpr)) return;
  const ArrayExpr* array = castNode(ArrayExpr, parts);
  if (array->element_typeid != search_catalog()->query_type || array->multidims ||
      array->elements == NIL || list_length(array->elements) > FUNC_MAX_ARGS) {
    return;
  }
  const Oid unpacked =
      find_function(search_catalog()->schema, get_func_name(call->funcid), {ANYOID});
  if (!OidIsValid(unpacked)) return;
  call->funcid = unpacked;
  call->funcvariadic = false;
  call->args = array->elements;
}

// No builder reads a collation, and postgres_fdw keeps a call that has one from the remote server.
Node* fit_for_shards(Node* words) {
  Node* copy = shifted(words, 0);
  any_node(copy, [](Node* node) {
    if (IsA(node, FuncExpr) &&
        get_func_namespace(castNode(FuncExpr, node)->funcid) == search_catalog()->schema) {
      castNode(FuncExpr, node)->inputcollid = InvalidOid;
      unpack_parts(castNode(FuncExpr, node));
    }
    return false;
  });
  return copy;
}

// A custom plan knows its parameters, and so whether one names an analyzer.
Naming look_for_naming(WrittenSearch* written, Level* level) {
  const Naming naming = naming_of(written->search, written->words);
  if (naming.is_known) return naming;
  written->words = eval_const_expressions(level->scratch_root(), written->words);
  return naming_of(written->search, written->words);
}

// What the planner would fold winnow.bind to, without an executor, and once for a search and its
// score. Null unless the words are one known value.
Node* bound_constant(const WrittenSearch& written, Node* columns, Level* level) {
  Node* words = written.words;
  if (IsA(words, Param)) words = eval_const_expressions(level->scratch_root(), words);
  if (!IsA(columns, Const) || !IsA(words, Const) || castNode(Const, words)->constisnull)
    return nullptr;
  const Oid type = exprType(words);
  if (type != TEXTOID && type != search_catalog()->query_type) return nullptr;
  return make_constant(search_catalog()->bound_query_type, pg_entry([&] {
                         return make_bound_query(
                             expression_of(written.search, castNode(Const, words)->constvalue),
                             read_columns(Utf8Datum(castNode(Const, columns)->constvalue).view()));
                       }));
}

Operand make_operand(const WrittenSearch& written, Naming naming, Level* level, bool is_array) {
  const TextShape shape = shape_of_type(exprType(written.left));
  const Definition left =
      shape == TextShape::Array ? definition_of(written.left, level) : Definition{written.left};
  const bool has_names = shape == TextShape::Array && lists_columns(left.expression);
  const List* columns = has_names ? searched_columns(left.expression) : list_make1(left.expression);
  if (columns == NIL) return {};
  Node* described = nullptr;
  bool can_leak = !naming.is_known;
  for (int i = 0; i < list_length(columns); ++i) {
    const AnalyzerChoice choice = text_analyzer(
        written.left, level, has_names ? std::optional(i) : std::nullopt, naming.options);
    // Otherwise winnow.bind raises this, if the planner comes to the search and it names none.
    if (naming.is_known && choice.is_unknown() && !was_bound_by_the_hook()) {
      pg_entry(throw_unknown_analyzer);
    }
    const char* name = has_names ? name_of(as_node(list_nth(columns, i)), left.level) : nullptr;
    Node* column = describe_column(name, choice, has_names ? TextShape::Plain : shape);
    described = i == 0 ? column : concatenate(described, concatenate(text_constant(", "), column));
    can_leak |= !is_leakproof(choice);
  }
  if (Node* bound = can_leak ? nullptr : bound_constant(written, described, level))
    return {bound, true};
  const SearchCatalog* catalog = search_catalog();
  List* arguments = list_make3(
      fit_for_shards(written.words),
      text_constant(kSearchOperatorNames[static_cast<size_t>(written.search)]), described);
  return {is_array
              ? make_call(catalog->bind_each_function, catalog->bound_query_array_type, arguments)
              : make_call(catalog->bind_function, catalog->bound_query_type, arguments),
          !can_leak};
}

// The planner matches an index of a varchar[] through a RelabelType only.
Node* without_array_coercion(Node* left) {
  Node* bare = strip_relabeling(left);
  if (!IsA(left, ArrayCoerceExpr) || bare == left || lists_columns(bare)) return left;
  return as_node(
      makeRelabelType(as_expr(bare), TEXTARRAYOID, -1, exprCollation(left), COERCE_IMPLICIT_CAST));
}

}  // namespace

Node* bind_search(Node* node, Level* level, bool null_is_false) {
  WrittenSearch written;
  if (!match_written_search(node, &written)) return nullptr;
  const Naming naming = look_for_naming(&written, level);
  const auto* each = IsA(node, ScalarArrayOpExpr) ? castNode(ScalarArrayOpExpr, node) : nullptr;
  const bool keeps_array = each != nullptr && !(each->useOr && null_is_false && naming.is_known);
  const Operand operand = make_operand(written, naming, level, keeps_array);
  if (operand.expression == nullptr) return nullptr;

  written.left = without_array_coercion(written.left);
  const SearchOperators& operators =
      search_catalog()->operators_for(shape_of_type(exprType(written.left)));
  const OperatorOids callee = operand.is_leakproof ? operators.bound : operators.bound_stable;
  if (keeps_array) {
    ScalarArrayOpExpr* bound = makeNode(ScalarArrayOpExpr);
    *bound = *each;
    bound->opno = callee.oid;
    bound->opfuncid = callee.function;
    bound->args = list_make2(written.left, operand.expression);
    return as_node(bound);
  }
  // An index is matched only by a clause of its own collation, although a search reads none.
  Expr* bound = make_opclause(callee.oid, BOOLOID, false, as_expr(written.left),
                              as_expr(operand.expression), InvalidOid, exprCollation(written.left));
  castNode(OpExpr, bound)->opfuncid = callee.function;
  castNode(OpExpr, bound)->location = operator_location(node);
  return as_node(bound);
}

Node* bind_query(Node* left, Node* query, Level* level) {
  WrittenSearch written = {SearchOperator::Built, left, query};
  const Naming naming = look_for_naming(&written, level);
  Node* bound = make_operand(written, naming, level, false).expression;
  if (bound == nullptr) pg_entry(throw_unknown_analyzer);
  return bound;
}

}  // namespace winnow
