#include "contrib/compat/textsearch/query.hpp"

#include "am/analysis/query_datum.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/pg/versions.hpp"
#include "contrib/compat/textsearch/access_method.hpp"
#include "sql/entry_point.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

WINNOW_SQL_FUNCTION(winnow_textsearch_query_in);
WINNOW_SQL_FUNCTION(winnow_textsearch_query_out);
WINNOW_SQL_FUNCTION(winnow_textsearch_to_query);
WINNOW_SQL_FUNCTION(winnow_textsearch_to_winnow);
}

namespace winnow {

// Stored as the name, a zero byte and the words.
Bm25Query Bm25Query::from_datum(Datum value) {
  const char* bytes = TextDatumGetCString(value);
  return {bytes, bytes + strlen(bytes) + 1};
}

Datum Bm25Query::to_datum() const {
  StringInfoData bytes;
  initStringInfo(&bytes);
  appendStringInfoString(&bytes, index_name);
  appendStringInfoChar(&bytes, '\0');
  appendStringInfoString(&bytes, words);
  return PointerGetDatum(cstring_to_text_with_len(bytes.data, bytes.len));
}

}  // namespace winnow

using namespace winnow;

// `index:words`, or words without a colon. A colon inside a quoted name does not end it.
Datum winnow_textsearch_query_in(PG_FUNCTION_ARGS) {
  const char* text = PG_GETARG_CSTRING(0);
  bool is_quoted = false;
  for (const char* at = text; *at != '\0'; ++at) {
    if (*at == '"') is_quoted = !is_quoted;
    if (*at == ':' && !is_quoted) return Bm25Query{pnstrdup(text, at - text), at + 1}.to_datum();
  }
  return Bm25Query{"", text}.to_datum();
}

Datum winnow_textsearch_query_out(PG_FUNCTION_ARGS) {
  const Bm25Query query = Bm25Query::from_datum(PG_GETARG_DATUM(0));
  const bool is_bare = *query.index_name == '\0' && strchr(query.words, ':') == nullptr;
  PG_RETURN_CSTRING(psprintf("%s%s%s", query.index_name, is_bare ? "" : ":", query.words));
}

Datum winnow_textsearch_to_query(PG_FUNCTION_ARGS) {
  const char* index_name = PG_NARGS() > 1 ? TextDatumGetCString(PG_GETARG_DATUM(1)) : "";
  // Quoted as SQL would, so that the text form shows where the name ends.
  if (strpbrk(index_name, ":\"") != nullptr) {
    index_name = NameListToQuotedString(textToQualifiedNameList(cstring_to_text(index_name)));
  }
  return Bm25Query{index_name, TextDatumGetCString(PG_GETARG_DATUM(0))}.to_datum();
}

Datum winnow_textsearch_to_winnow(PG_FUNCTION_ARGS) {
  const Bm25Query query = Bm25Query::from_datum(PG_GETARG_DATUM(0));
  const Datum words = CStringGetTextDatum(query.words);
  const Datum options =
      *query.index_name == '\0' ? 0 : bm25_analyzer_options(find_bm25_index(query.index_name));
  return pg_entry([&] {
    Expression match = expression_of(SearchOperator::Any, words);
    if (options == 0) return expression_to_datum(match);
    const Utf8Datum text(options);
    return expression_to_datum(wrap(
        {.kind = Expression::Kind::Analyzed, .text = std::string(text.view())}, std::move(match)));
  });
}
