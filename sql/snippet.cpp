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
  // `fields` has the column's field in each query, and then perhaps where each query's own texts
  // begin among the searched ones.
  ColumnSearches(Datum queries, Datum fields) {
    const std::vector<std::optional<Datum>> values = array_elements(queries);
    ArrayType* array = pg_call([&] { return DatumGetArrayTypeP(fields); });
    const size_t count = pg_call([&] { return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)); });
    const bool has_texts = count == 2 * values.size();
    require(!ARR_HASNULL(array) && (has_texts || count == values.size()));
    const auto* numbers = reinterpret_cast<const uint32*>(ARR_DATA_PTR(array));
    for (size_t i = 0; i < values.size(); ++i) {
      const std::optional<Datum> value = values[i];
      if (!value) continue;
      BoundQuery bound = BoundQuery::from_datum(*value);
      require(numbers[i] < bound.analyzers.size());
      searches_.emplace_back(std::move(bound), numbers[i],
                             has_texts ? std::optional(numbers[values.size() + i]) : std::nullopt);
    }
  }

  std::vector<Highlight> find(std::string_view text,
                              std::span<const std::optional<Datum>> searched) {
    std::vector<Highlight> highlights;
    uint32_t earlier_words = 0;
    for (Search& search : searches_) {
      const size_t first = highlights.size();
      search.find(text, searched, highlights);
      for (size_t i = first; i < highlights.size(); ++i) highlights[i].word += earlier_words;
      earlier_words += search.highlighter.word_count();
    }
    return highlights;
  }

 private:
  struct Search {
    Search(BoundQuery query, uint16_t shown_field, std::optional<uint32_t> texts_begin)
        : bound(std::move(query)),
          field(shown_field),
          first_text(texts_begin),
          highlighter(bound.query, field, *bound.analyzers[field]) {}

    // The column's own text is NULL there, unless it is only a part of what was searched.
    void find(std::string_view text, std::span<const std::optional<Datum>> searched,
              std::vector<Highlight>& highlights) {
      if (!first_text) return highlighter.find(text, highlights);
      require(*first_text + bound.analyzers.size() <= searched.size());
      searched = searched.subspan(*first_text);
      const auto analyze = [&](uint16_t other, AnalyzedText& out) {
        out.clear();
        if (const auto value = searched[other]) analyze_datum(*bound.analyzers[other], *value, out);
      };
      const SearchedRow row = {analyze, !searched[field]};
      highlighter.find(text, highlights, &row);
    }

    BoundQuery bound;
    uint16_t field;
    std::optional<uint32_t> first_text;
    Highlighter highlighter;
  };

  static void require(bool holds) {
    if (!holds) throw Error(Error::Kind::InvalidParameter, "each query needs one of its fields");
  }

  std::deque<Search> searches_;  // a deque, because a highlighter points into its query
};

size_t hash_of_all_words(Datum queries) {
  size_t hash = 0;
  for (const std::optional<Datum>& query : array_elements(queries)) {
    if (query) hash += hash_of_words(DatumBytes(*query).view());
  }
  return hash;
}

Datum highlight(FunctionCallInfo fcinfo) {
  constexpr int kSearchedArgument = 7;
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
  std::vector<std::optional<Datum>> searched;
  if (PG_NARGS() > kSearchedArgument) searched = array_elements(PG_GETARG_DATUM(kSearchedArgument));
  return utf8_to_datum(write_passage(text.view(), searches.find(text.view(), searched), style));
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
