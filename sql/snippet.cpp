// The entry points of winnow.snippet.
#include "sql/entry_point.hpp"

#include <array>
#include <deque>

#include "am/analysis/bound_query.hpp"
#include "am/analysis/query_datum.hpp"
#include "am/analysis/query_source.hpp"
#include "columnar/error.hpp"
#include "planner/binding/late.hpp"
#include "sql/call_memo.hpp"
#include "text/snippet/passage.hpp"

extern "C" {
#include "utils/array.h"

WINNOW_SQL_FUNCTION(winnow_snippet);
WINNOW_SQL_FUNCTION(winnow_snippet_support);
WINNOW_SQL_FUNCTION(winnow_highlight);
}

namespace winnow {
namespace {

// The searches of one column. A NULL query searches nothing.
class ColumnSearches {
 public:
  ColumnSearches(Datum queries, Datum fields) {
    const std::vector<std::optional<Datum>> values = array_elements(queries);
    ArrayType* array = pg_call([&] { return DatumGetArrayTypeP(fields); });
    const int count = pg_call([&] { return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)); });
    require(!ARR_HASNULL(array) && static_cast<size_t>(count) == values.size());
    for (int i = 0; i < count; ++i) {
      const std::optional<Datum> value = values[i];
      if (!value) continue;
      const BoundQuery& bound = queries_.emplace_back(BoundQuery::from_datum(*value));
      const size_t field = reinterpret_cast<const uint32*>(ARR_DATA_PTR(array))[i];
      require(field < bound.analyzers.size());
      highlighters_.emplace_back(bound.query, field, *bound.analyzers[field]);
    }
  }

  std::vector<Highlight> find(std::string_view text) {
    std::vector<Highlight> highlights;
    uint32_t earlier_words = 0;
    for (Highlighter& highlighter : highlighters_) {
      const size_t first = highlights.size();
      highlighter.find(text, highlights);
      for (size_t i = first; i < highlights.size(); ++i) highlights[i].word += earlier_words;
      earlier_words += highlighter.word_count();
    }
    return highlights;
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Error(Error::Kind::InvalidParameter, "each query needs one of its fields");
  }

  std::deque<BoundQuery> queries_;  // a deque, because the highlighters point into it
  std::deque<Highlighter> highlighters_;
};

size_t hash_of_all_words(Datum queries) {
  size_t hash = 0;
  for (const std::optional<Datum>& query : array_elements(queries)) {
    if (query) hash += hash_of_words(DatumBytes(*query).view());
  }
  return hash;
}

Datum highlight(FunctionCallInfo fcinfo) {
  if (PG_GETARG_INT32(5) < 1) {
    throw Error(Error::Kind::InvalidParameter, "max_chars must be at least 1");
  }
  const DatumBytes queries(PG_GETARG_DATUM(1));
  const DatumBytes fields(PG_GETARG_DATUM(2));
  ColumnSearches& searches = call_memo<ColumnSearches>(fcinfo).get(
      std::array{queries.view(), fields.view()},
      [&] { return hash_of_all_words(PG_GETARG_DATUM(1)); },
      [&] { return std::make_unique<ColumnSearches>(PG_GETARG_DATUM(1), PG_GETARG_DATUM(2)); });
  const Utf8Datum text(PG_GETARG_DATUM(0));
  const Utf8Datum start_tag(PG_GETARG_DATUM(3));
  const Utf8Datum end_tag(PG_GETARG_DATUM(4));
  const PassageStyle style = {.start_tag = start_tag.view(),
                              .end_tag = end_tag.view(),
                              .max_characters = static_cast<size_t>(PG_GETARG_INT32(5)),
                              .escape_html = PG_GETARG_BOOL(6)};
  return utf8_to_datum(write_passage(text.view(), searches.find(text.view()), style));
}

}  // namespace
}  // namespace winnow

// Runs only where the planner could not replace it.
Datum winnow_snippet(PG_FUNCTION_ARGS) {
  constexpr int kArgumentsWithQuery = 6;
  if (PG_NARGS() == kArgumentsWithQuery) winnow::pg_entry(winnow::throw_unknown_analyzer);
  winnow::report_nothing_searched("snippet");
}

Datum winnow_snippet_support(PG_FUNCTION_ARGS) { return winnow::answer_planner(fcinfo); }

Datum winnow_highlight(PG_FUNCTION_ARGS) {
  return winnow::pg_entry([&] { return winnow::highlight(fcinfo); });
}
