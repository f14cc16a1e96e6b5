// The entry points of winnow.snippet, winnow.snippets and winnow.match_positions.
#include "sql/entry_point.hpp"

#include <array>
#include <deque>

#include "am/analysis/bound_query.hpp"
#include "am/analysis/query_datum.hpp"
#include "am/analysis/query_source.hpp"
#include "am/analysis/search_catalog.hpp"
#include "am/analysis/searched_value.hpp"
#include "columnar/error.hpp"
#include "columnar/interrupts.hpp"
#include "planner/binding/late.hpp"
#include "sql/call_memo.hpp"
#include "text/snippet/passage.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

WINNOW_SQL_FUNCTION(winnow_snippet);
WINNOW_SQL_FUNCTION(winnow_snippet_support);
WINNOW_SQL_FUNCTION(winnow_highlight);
WINNOW_SQL_FUNCTION(winnow_highlight_passages);
WINNOW_SQL_FUNCTION(winnow_highlight_positions);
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

// Each form of winnow.highlight begins with the text, the queries and their fields. It ends with
// the searched texts, except in the SQL of 0.1.0.
std::vector<Highlight> find_highlights(FunctionCallInfo fcinfo, std::string_view text) {
  constexpr int kFirstVersionArguments = 7;
  const DatumBytes queries(PG_GETARG_DATUM(1));
  const DatumBytes fields(PG_GETARG_DATUM(2));
  ColumnSearches& searches = call_memo<ColumnSearches>(fcinfo).get(
      std::array{queries.view(), fields.view()},
      [&] { return hash_of_all_words(PG_GETARG_DATUM(1)); },
      [&] { return std::make_unique<ColumnSearches>(PG_GETARG_DATUM(1), PG_GETARG_DATUM(2)); });
  if (PG_NARGS() == kFirstVersionArguments) return searches.find(text, {});
  return searches.find(text, array_elements(PG_GETARG_DATUM(PG_NARGS() - 1)));
}

std::vector<std::string> passages(FunctionCallInfo fcinfo, size_t count) {
  if (PG_GETARG_INT32(5) < 1) {
    throw Error(Error::Kind::InvalidParameter, "max_chars must be at least 1");
  }
  const SearchedValue text(PG_GETARG_DATUM(0), shape_of_first_argument(fcinfo->flinfo));
  const Utf8Datum start_tag(PG_GETARG_DATUM(3));
  const Utf8Datum end_tag(PG_GETARG_DATUM(4));
  const PassageStyle style = {.start_tag = start_tag.view(),
                              .end_tag = end_tag.view(),
                              .max_characters = static_cast<size_t>(PG_GETARG_INT32(5)),
                              .escape_html = PG_GETARG_BOOL(6)};
  return write_passages(text.view(), find_highlights(fcinfo, text.view()), style, count);
}

Datum array_of_passages(FunctionCallInfo fcinfo) {
  constexpr int kMaxPassages = 100;  // each takes a pass over the matches
  const int count = PG_GETARG_INT32(7);
  if (count < 1 || count > kMaxPassages) {
    throw Error(Error::Kind::InvalidParameter, "max_passages must be from 1 to 100");
  }
  std::vector<Datum> texts;
  for (const std::string& passage : passages(fcinfo, count))
    texts.push_back(utf8_to_datum(passage));
  return PointerGetDatum(pg_call([&] {
    return construct_array(texts.data(), static_cast<int>(texts.size()), TEXTOID, -1, false,
                           TYPALIGN_INT);
  }));
}

// Turns ascending offsets in a text's UTF-8 into counts of the server's characters. One of those
// may be two of Unicode's, or in SQL_ASCII a part of one.
class ServerCharacters {
 public:
  explicit ServerCharacters(std::string_view stored) : rest_(stored) {}

  int32 before(size_t offset) {
    for (; offset_ < offset && !rest_.empty(); ++count_) {
      check_interrupts();
      const bool is_ascii = !IS_HIGHBIT_SET(rest_[0]);
      const std::string_view character =
          rest_.substr(0, is_ascii ? 1 : pg_encoding_mblen(GetDatabaseEncoding(), rest_.data()));
      offset_ += is_ascii ? 1 : to_utf8(character, buffer_).size();
      rest_.remove_prefix(character.size());
    }
    return count_;
  }

  // The character that the offset lies in, for a match that begins inside one.
  int32 at(size_t offset) {
    const int32 count = before(offset);
    return offset_ > offset ? count - 1 : count;
  }

 private:
  std::string_view rest_;
  std::string buffer_;
  size_t offset_ = 0;
  int32 count_ = 0;
};

Datum array_of_positions(FunctionCallInfo fcinfo) {
  const DatumBytes stored(PG_GETARG_DATUM(0));
  std::string buffer;
  ServerCharacters characters(stored.view());
  std::vector<Datum> offsets;
  for (const TextRange mark :
       marked_ranges(find_highlights(fcinfo, to_utf8(stored.view(), buffer)))) {
    offsets.push_back(Int32GetDatum(characters.at(mark.begin)));
    offsets.push_back(Int32GetDatum(characters.before(mark.end)));
  }
  int sizes[] = {static_cast<int>(offsets.size() / 2), 2};
  int lower_bounds[] = {1, 1};
  return PointerGetDatum(pg_call([&] {
    return construct_md_array(offsets.data(), nullptr, 2, sizes, lower_bounds, INT4OID,
                              sizeof(int32), true, TYPALIGN_INT);
  }));
}

}  // namespace
}  // namespace winnow

// Runs only where the planner could not replace it.
Datum winnow_snippet(PG_FUNCTION_ARGS) {
  if (get_fn_expr_argtype(fcinfo->flinfo, 1) == winnow::search_catalog()->query_type) {
    winnow::pg_entry(winnow::throw_unknown_analyzer);
  }
  winnow::report_nothing_searched(get_func_name(fcinfo->flinfo->fn_oid));
}

Datum winnow_snippet_support(PG_FUNCTION_ARGS) { return winnow::answer_planner(fcinfo); }

Datum winnow_highlight(PG_FUNCTION_ARGS) {
  return winnow::pg_entry([&] { return winnow::utf8_to_datum(winnow::passages(fcinfo, 1)[0]); });
}

Datum winnow_highlight_passages(PG_FUNCTION_ARGS) {
  return winnow::pg_entry([&] { return winnow::array_of_passages(fcinfo); });
}

Datum winnow_highlight_positions(PG_FUNCTION_ARGS) {
  return winnow::pg_entry([&] { return winnow::array_of_positions(fcinfo); });
}
