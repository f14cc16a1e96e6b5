// The entry points of the builders that make a query of queries.
#include "sql/entry_point.hpp"

#include <algorithm>
#include <functional>

#include "am/analysis/query_datum.hpp"
#include "am/analysis/text_datum.hpp"
#include "text/query/limits.hpp"
#include "text/query/query_size.hpp"
#include "text/query/search_memory.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

WINNOW_SQL_FUNCTION(winnow_all_of);
WINNOW_SQL_FUNCTION(winnow_any_of);
WINNOW_SQL_FUNCTION(winnow_none_of);
}

namespace winnow {
namespace {

using Kind = Expression::Kind;

SearchOperator reading_of(Oid type) {
  if (getBaseType(type) == search_catalog()->query_type) return SearchOperator::Built;
  if (IsBinaryCoercible(type, TEXTOID)) return SearchOperator::SearchBox;
  ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
          errmsg("a part of a query must be of type text or winnow.query, not %s",
                 format_type_be(type)),
          type_is_array(type) ? errhint("Write VARIADIC before an array of parts.") : 0);
  pg_unreachable();
}

// As greatest() does, it leaves out NULLs, and is NULL if there is nothing else.
Datum compound(Kind kind, FunctionCallInfo fcinfo) {
  Datum* values = nullptr;
  Oid* types = nullptr;
  bool* nulls = nullptr;
  const int count = extract_variadic_args(fcinfo, 0, true, &values, &types, &nulls);
  if (count != 0 && std::all_of(nulls, nulls + std::max(count, 0), std::identity()))
    PG_RETURN_NULL();
  return pg_entry([&] {
    if (count == 0)
      return expression_to_datum({.kind = kind == Kind::AnyOf ? Kind::Nothing : Kind::Everything});
    Expression whole{.kind = kind};
    QueryMemory memory;
    for (int i = 0; i < count; ++i) {
      if (nulls[i]) continue;
      const SearchOperator reading = pg_call([&] { return reading_of(types[i]); });
      memory.take(bytes_to_build(whole.children.emplace_back(expression_of(reading, values[i]))));
    }
    const Datum query = expression_to_datum(whole);
    check_query_text_bytes(DatumBytes(query).view().size());  // so that it reads back
    return query;
  });
}

}  // namespace
}  // namespace winnow

Datum winnow_all_of(PG_FUNCTION_ARGS) { return winnow::compound(winnow::Kind::AllOf, fcinfo); }

Datum winnow_any_of(PG_FUNCTION_ARGS) { return winnow::compound(winnow::Kind::AnyOf, fcinfo); }

Datum winnow_none_of(PG_FUNCTION_ARGS) { return winnow::compound(winnow::Kind::NoneOf, fcinfo); }
