// Any bytes are a search box, and may be a printed query. Either reads back, compiles, survives
// encoding, and can be matched against and highlighted in the input itself.
#include <cstdlib>

#include "columnar/error.hpp"
#include "text/analysis/string_list.hpp"
#include "text/query/compiler.hpp"
#include "text/query/expression_text.hpp"
#include "text/query/query_codec.hpp"
#include "text/query/search_box.hpp"
#include "text/query/synonym_list.hpp"
#include "text/snippet/passage.hpp"

namespace winnow {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

// The text's halves, as a JSON value's strings.
void check_strings(const Expression& expression, std::string_view text, Analyzer& analyzer) {
  const SearchedColumn column = {"", &analyzer, TextShape::Json};
  const Query query = compile_query(expression, {&column, 1});
  [&]() noexcept {
    StringListWriter writer;
    writer.add(text.substr(0, text.size() / 2), scope_under({}, "a"));
    writer.add(text.substr(text.size() / 2), scope_under({}, text.substr(0, text.find(':'))));
    const std::string list = writer.finish();
    AnalyzedText field;
    field.assign(analyzer, list);
    matches(query, {&field, 1});
    std::vector<Highlight> highlights;
    Highlighter(query, 0, analyzer).find(list, highlights);
    require(!write_passages(list, highlights, {"", "", 20, false}, 2).empty());
  }();
}

void check(const Expression& expression, std::string_view text) {
  static Analyzer words(AnalyzerSpec::parse("language=english, stopwords=the"));
  static Analyzer grams(AnalyzerSpec::parse("tokenizer=ngram, min_gram=2"));
  const SearchedColumn columns[] = {{"a", &words}, {"b", &grams}};
  validate(expression);
  const Query query = compile_query(expression, columns);

  // From here on an error is a fault.
  [&]() noexcept {
    require(read_expression(print_expression(expression)) == expression);
    ByteWriter out;
    write_query(query, out);
    ByteReader in(out.bytes());
    require(read_query(in, 2) == query);

    AnalyzedText fields[2];
    std::vector<Highlight> highlights;
    for (uint16_t field = 0; field < 2; ++field) {
      fields[field].assign(*columns[field].analyzer, text);
      Highlighter(query, field, *columns[field].analyzer).find(text, highlights);
    }
    matches(query, fields);
    size_t done = 0;
    for (const std::string& passage :
         write_passages(text, highlights, {"", "", 1 + text.size() % 40, false}, 4)) {
      require((done = text.find(passage, done)) != std::string_view::npos);
      done += passage.size();
    }
  }();
  check_strings(expression, text, words);
}

}  // namespace
}  // namespace winnow

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace winnow;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const bool is_printed = looks_like_expression(text);
  try {
    check(is_printed ? read_expression(text) : parse_search_box(text), text);
    if (is_printed) return 0;
    using Kind = Expression::Kind;
    const Expression near = {.kind = Kind::Near,
                             .text = std::string(text.substr(0, 40)),
                             .count = static_cast<uint32_t>(size % 3)};
    const Expression like = {.kind = Kind::LikeText, .text = std::string(text)};
    check({.kind = Kind::AnyOf, .children = {near, wrap({.kind = Kind::NoneOf}, like)}}, text);
    SynonymList synonyms;
    synonyms.add({"a", "b c", "the", std::string(text.substr(size / 2))});
    const BoxOptions options = {.typos = size % 2 == 0, .prefix = size % 3 != 0};
    check(synonyms.attach_to(parse_search_box(text, options)), text);
  } catch (const Error& error) {
    require(is_printed || error.kind() == Error::Kind::LimitExceeded);
  }
  return 0;
}
