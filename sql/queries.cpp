// The entry points of the query types, their builders, and the analyzer's own functions.
#include "sql/entry_point.hpp"

#include <cmath>

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/query_datum.hpp"
#include "am/analysis/query_source.hpp"
#include "am/analysis/synonym_table.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/analysis/text_options.hpp"
#include "text/query/expression_text.hpp"
#include "text/query/limits.hpp"
#include "text/query/search_box.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"

WINNOW_SQL_FUNCTION(winnow_query_in);
WINNOW_SQL_FUNCTION(winnow_query_out);
WINNOW_SQL_FUNCTION(winnow_bound_query_in);
WINNOW_SQL_FUNCTION(winnow_bound_query_out);
WINNOW_SQL_FUNCTION(winnow_match);
WINNOW_SQL_FUNCTION(winnow_prefix);
WINNOW_SQL_FUNCTION(winnow_fuzzy);
WINNOW_SQL_FUNCTION(winnow_phrase);
WINNOW_SQL_FUNCTION(winnow_regex);
WINNOW_SQL_FUNCTION(winnow_near);
WINNOW_SQL_FUNCTION(winnow_like_text);
WINNOW_SQL_FUNCTION(winnow_parse);
WINNOW_SQL_FUNCTION(winnow_parse_with_options);
WINNOW_SQL_FUNCTION(winnow_boost);
WINNOW_SQL_FUNCTION(winnow_weights);
WINNOW_SQL_FUNCTION(winnow_analyzed);
WINNOW_SQL_FUNCTION(winnow_tokenize);
WINNOW_SQL_FUNCTION(winnow_text_options);
}

namespace winnow {
namespace {

using Kind = Expression::Kind;

template <class Make>
Datum build(Make make) {
  return pg_entry([&] { return expression_to_datum(make()); });
}

// A builder's first argument as the words of a leaf.
Expression words(Kind kind, FunctionCallInfo fcinfo, uint32_t count = 0) {
  const Utf8Datum text(PG_GETARG_DATUM(0));
  check_query_bytes(text.view().size());
  return {.kind = kind, .text = std::string(text.view()), .count = count};
}

// `outer` around a builder's first argument.
Expression around(Expression outer, FunctionCallInfo fcinfo) {
  return wrap(std::move(outer), expression_of(SearchOperator::Built, PG_GETARG_DATUM(0)));
}

uint32_t not_negative(const char* name, int32 value) {
  if (value >= 0) return value;
  throw Error(Error::Kind::InvalidParameter, std::string(name) + " must not be negative");
}

// What is out of range is refused later, and must first survive the conversion.
float to_factor(double value) {
  return value >= 0 && value <= kMaxBoost ? std::abs(static_cast<float>(value)) : -1;
}

std::vector<float> read_weights(Datum weights) {
  ArrayType* array = pg_call([&] { return DatumGetArrayTypeP(weights); });
  if (ARR_NDIM(array) > 1 || array_contains_nulls(array)) {
    throw Error(Error::Kind::InvalidParameter, "weights must be a list of numbers without NULLs");
  }
  const auto* values = reinterpret_cast<const float8*>(ARR_DATA_PTR(array));
  std::vector<float> factors(ARR_NDIM(array) == 0 ? 0 : ARR_DIMS(array)[0]);
  for (size_t i = 0; i < factors.size(); ++i) factors[i] = to_factor(values[i]);
  return factors;
}

// The box's type is polymorphic only so that the two forms of winnow.parse can be told apart.
void require_text(Oid type) {
  if (IsBinaryCoercible(type, TEXTOID)) return;
  ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
          errmsg("a search box must be of type text, not %s", format_type_be(type)));
}

Expression parse(Datum text, bool empty_matches_all, BoxOptions options = {}) {
  Expression box = parse_search_box(Utf8Datum(text).view(), options);
  if (box.kind == Kind::Nothing && empty_matches_all) box.kind = Kind::Everything;
  return box;
}

Datum tokenize(Datum text, Datum options) {
  const std::shared_ptr<Analyzer> analyzer = analyzer_named_by_user(Utf8Datum(options).view());
  ArrayBuildState* array =
      pg_call([&] { return initArrayResult(TEXTOID, CurrentMemoryContext, true); });
  analyze_datum(*analyzer, text, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      if (is_stop_term(token.term)) continue;
      const Datum term = utf8_to_datum(token.term);
      pg_call([&] {
        accumArrayResult(array, term, false, TEXTOID, CurrentMemoryContext);
        pfree(DatumGetPointer(term));
      });
    }
  });
  return pg_call([&] { return makeArrayResult(array, CurrentMemoryContext); });
}

}  // namespace
}  // namespace winnow

using namespace winnow;

// Anything but a printed query is read as a search box, so that a builder can be given a literal.
Datum winnow_query_in(PG_FUNCTION_ARGS) {
  return build([&] {
    std::string buffer;
    const std::string_view text = to_utf8(PG_GETARG_CSTRING(0), buffer);
    check_query_text_bytes(text.size());
    return looks_like_expression(text) ? read_expression(text) : parse_search_box(text);
  });
}

Datum winnow_query_out(PG_FUNCTION_ARGS) {
  PG_RETURN_CSTRING(
      pg_entry([&] { return utf8_to_cstring(DatumBytes(PG_GETARG_DATUM(0)).view()); }));
}

Datum winnow_bound_query_in(PG_FUNCTION_ARGS) {
  return pg_entry([&] {
    std::string buffer;
    return read_bound_query(to_utf8(PG_GETARG_CSTRING(0), buffer));
  });
}

Datum winnow_bound_query_out(PG_FUNCTION_ARGS) {
  PG_RETURN_CSTRING(
      pg_entry([&] { return utf8_to_cstring(print_bound_query(PG_GETARG_DATUM(0))); }));
}

Datum winnow_match(PG_FUNCTION_ARGS) {
  return build([&] {
    Expression match = words(Kind::Match, fcinfo, not_negative("min_match", PG_GETARG_INT32(2)));
    match.require_all = PG_GETARG_BOOL(1);
    match.typos = PG_GETARG_BOOL(3);
    match.prefix = PG_GETARG_BOOL(4);
    return match;
  });
}

Datum winnow_prefix(PG_FUNCTION_ARGS) {
  return build([&] { return words(Kind::Prefix, fcinfo); });
}

Datum winnow_fuzzy(PG_FUNCTION_ARGS) {
  return build(
      [&] { return words(Kind::Fuzzy, fcinfo, not_negative("distance", PG_GETARG_INT32(1))); });
}

Datum winnow_phrase(PG_FUNCTION_ARGS) {
  return build(
      [&] { return words(Kind::Phrase, fcinfo, not_negative("slop", PG_GETARG_INT32(1))); });
}

Datum winnow_regex(PG_FUNCTION_ARGS) {
  return build([&] { return words(Kind::Regex, fcinfo); });
}

Datum winnow_near(PG_FUNCTION_ARGS) {
  return build(
      [&] { return words(Kind::Near, fcinfo, not_negative("distance", PG_GETARG_INT32(1))); });
}

Datum winnow_like_text(PG_FUNCTION_ARGS) {
  return build([&] { return words(Kind::LikeText, fcinfo); });
}

Datum winnow_parse(PG_FUNCTION_ARGS) {
  return build([&] { return parse(PG_GETARG_DATUM(0), PG_GETARG_BOOL(1)); });
}

// Strict, but for the synonyms.
Datum winnow_parse_with_options(PG_FUNCTION_ARGS) {
  if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(3) || PG_ARGISNULL(4)) PG_RETURN_NULL();
  require_text(get_fn_expr_argtype(fcinfo->flinfo, 0));
  return build([&] {
    Expression box = parse(PG_GETARG_DATUM(0), PG_GETARG_BOOL(1),
                           {.typos = PG_GETARG_BOOL(3), .prefix = PG_GETARG_BOOL(4)});
    if (PG_ARGISNULL(2)) return box;
    void*& table = fcinfo->flinfo->fn_extra;
    if (table == nullptr) table = make_in_context<SynonymTable>(fcinfo->flinfo->fn_mcxt);
    return static_cast<SynonymTable*>(table)->read(PG_GETARG_OID(2)).attach_to(std::move(box));
  });
}

Datum winnow_boost(PG_FUNCTION_ARGS) {
  return build([&] {
    return around({.kind = Kind::Boost, .factors = {to_factor(PG_GETARG_FLOAT8(1))}}, fcinfo);
  });
}

Datum winnow_weights(PG_FUNCTION_ARGS) {
  return build([&] {
    return around({.kind = Kind::Weights, .factors = read_weights(PG_GETARG_DATUM(1))}, fcinfo);
  });
}

Datum winnow_analyzed(PG_FUNCTION_ARGS) {
  return build([&] {
    const std::shared_ptr<Analyzer> analyzer =
        analyzer_named_by_user(Utf8Datum(PG_GETARG_DATUM(1)).view());
    return around({.kind = Kind::Analyzed, .text = analyzer->spec().to_string()}, fcinfo);
  });
}

Datum winnow_tokenize(PG_FUNCTION_ARGS) {
  return pg_entry([&] { return tokenize(PG_GETARG_DATUM(0), PG_GETARG_DATUM(1)); });
}

Datum winnow_text_options(PG_FUNCTION_ARGS) {
  declare_text_options(reinterpret_cast<local_relopts*>(PG_GETARG_POINTER(0)));
  PG_RETURN_VOID();
}
