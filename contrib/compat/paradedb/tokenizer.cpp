// ParadeDB's tokenizer casts: reading and printing their options, and the analyzers that they mean.
//
// The options are packed into the type modifier itself, so a dump needs no table of them.
#include "am/pg/expressions.hpp"
#include "sql/entry_point.hpp"

#include <algorithm>
#include <array>

#include "am/analysis/snowball.hpp"
#include "am/analysis/text_datum.hpp"
#include "text/analysis/analyzer_spec.hpp"
#include "text/analysis/literals.hpp"

extern "C" {
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/syscache.h"

WINNOW_SQL_FUNCTION(winnow_paradedb_filters_in);
WINNOW_SQL_FUNCTION(winnow_paradedb_grams_in);
WINNOW_SQL_FUNCTION(winnow_paradedb_unsupported_in);
WINNOW_SQL_FUNCTION(winnow_paradedb_modifier_out);
WINNOW_SQL_FUNCTION(winnow_paradedb_analyzer);
WINNOW_SQL_FUNCTION(winnow_paradedb_tokens);

Datum winnow_tokenize(PG_FUNCTION_ARGS);
}

namespace winnow {
namespace {

// The catalogs store positions in this list, so add only at its end.
constexpr std::array<std::string_view, 19> kLanguages = {
    "",        "arabic",  "danish",    "dutch",   "english",   "finnish",    "french",
    "german",  "greek",   "hungarian", "italian", "norwegian", "portuguese", "romanian",
    "russian", "spanish", "swedish",   "tamil",   "turkish"};

constexpr std::pair<std::string_view, const char*> kTokenizers[] = {
    {"unicode_words", "unicode"}, {"simple", "unicode"},   {"icu", "unicode"},
    {"whitespace", "whitespace"}, {"source_code", "code"}, {"ngram", "ngram"}};

// These ask for what a winnow index does anyway, or only say how ParadeDB stores its own.
constexpr std::string_view kIdleOptions[] = {"lowercase=true",    "remove_emojis=true",
                                             "prefix_only=false", "positions=true",
                                             "pnorms=true",       "pnorms=false"};

// A type modifier: a byte for each language, six bits for each length of gram, and a flag.
struct Modifier {
  int stemmer = 0;  // both in kLanguages
  int stopwords = 0;
  int min_gram = 0;
  int max_gram = 0;
  bool ascii_folding = false;

  static Modifier unpack(int32 bits) {
    if (bits < 0) return {};
    return {bits & 255, bits >> 8 & 255, bits >> 16 & 63, bits >> 22 & 63, (bits >> 28 & 1) != 0};
  }

  int32 pack() const {
    const int32 bits = stemmer | stopwords << 8 | min_gram << 16 | max_gram << 22 |
                       static_cast<int>(ascii_folding) << 28;
    return bits == 0 ? -1 : bits;
  }
};

std::string language_at(size_t position) {
  if (position >= kLanguages.size()) {
    WINNOW_RAISE(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid tokenizer modifier"));
  }
  return std::string(kLanguages[position]);
}

[[noreturn]] void refuse_option(const std::string& option) {
  WINNOW_RAISE(
      errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
      errmsg("pg_winnow_paradedb does not support tokenizer option \"%s\"", option.c_str()),
      errhint("It has stemmer and stopwords_language, each for one of PostgreSQL's "
              "languages, and ascii_folding. An index USING winnow has more."));
}

void read_option(const std::string& written, Modifier& modifier) {
  const size_t equals = std::min(written.find('='), written.size());
  const std::string_view text = written;
  const std::string name = lower_ascii(trim(text.substr(0, equals)));
  const std::string value = lower_ascii(trim(text.substr(std::min(equals + 1, text.size()))));
  const auto* language = std::find(kLanguages.begin() + 1, kLanguages.end(), value);
  const auto position = static_cast<int>(language - kLanguages.begin());

  if (name == "stemmer" && language != kLanguages.end()) {
    modifier.stemmer = position;
  } else if (name == "stopwords_language" && language != kLanguages.end() &&
             !read_stopwords(value).empty()) {
    modifier.stopwords = position;
  } else if (name == "ascii_folding" && (value == "true" || value == "false")) {
    modifier.ascii_folding = value == "true";
  } else if (std::count(std::begin(kIdleOptions), std::end(kIdleOptions), name + "=" + value) ==
             0) {
    refuse_option(written);
  }
}

int32 read_modifier(Datum arguments, bool has_grams) {
  Datum* values = nullptr;
  int count = 0;
  pg_call([&] {
    deconstruct_array(DatumGetArrayTypeP(arguments), CSTRINGOID, -2, false, TYPALIGN_CHAR, &values,
                      nullptr, &count);
  });
  Modifier modifier;
  if (has_grams) {
    AnalyzerSpec spec{.tokenizer = TokenizerKind::Ngram};
    spec.set("min_gram", count > 0 ? DatumGetCString(values[0]) : "");
    spec.set("max_gram", count > 1 ? DatumGetCString(values[1]) : "");
    spec.finish();
    modifier.min_gram = static_cast<int>(spec.min_gram);
    modifier.max_gram = static_cast<int>(spec.max_gram);
  }
  for (int i = has_grams ? 2 : 0; i < count; ++i) read_option(DatumGetCString(values[i]), modifier);
  return modifier.pack();
}

std::string print_modifier(const Modifier& modifier) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "(" : ", ") + part; };
  if (modifier.min_gram != 0) add(std::to_string(modifier.min_gram));
  if (modifier.max_gram != 0) add(std::to_string(modifier.max_gram));
  if (modifier.stemmer != 0) add("'stemmer=" + language_at(modifier.stemmer) + "'");
  if (modifier.stopwords != 0) add("'stopwords_language=" + language_at(modifier.stopwords) + "'");
  if (modifier.ascii_folding) add("'ascii_folding=true'");
  return text.empty() ? text : text + ")";
}

// Plain C.
const char* tokenizer_of(Oid type) {
  HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
  if (tuple == nullptr) elog(ERROR, "cache lookup failed for type %u", type);
  const NameData name = reinterpret_cast<Form_pg_type>(GETSTRUCT(tuple))->typname;
  ReleaseSysCache(tuple);
  for (const auto& [theirs, ours] : kTokenizers) {
    if (theirs == NameStr(name)) return ours;
  }
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("pg_winnow_paradedb does not support tokenizer pdb.%s", NameStr(name)),
          errhint("It has unicode_words, which also splits Chinese and Japanese, simple, icu, "
                  "whitespace, source_code, ngram and literal."));
  pg_unreachable();
}

// ParadeDB's stemmer drops no stop words, and its stop words need no stemmer.
Datum analyzer_options(Oid type, int32 type_modifier) {
  const Modifier modifier = Modifier::unpack(type_modifier);
  AnalyzerSpec spec{.min_gram = static_cast<uint32_t>(modifier.min_gram),
                    .max_gram = static_cast<uint32_t>(modifier.max_gram),
                    .language = language_at(modifier.stemmer),
                    .language_stopwords = modifier.stopwords == modifier.stemmer,
                    .unaccent = modifier.ascii_folding};
  spec.set("tokenizer", pg_call([&] { return tokenizer_of(type); }));
  if (!spec.language_stopwords && modifier.stopwords != 0) {
    spec.stopwords = read_stopwords(language_at(modifier.stopwords));
  }
  spec.finish();
  return utf8_to_datum(spec.to_string());
}

}  // namespace
}  // namespace winnow

using namespace winnow;

Datum winnow_paradedb_filters_in(PG_FUNCTION_ARGS) {
  PG_RETURN_INT32(pg_entry([&] { return read_modifier(PG_GETARG_DATUM(0), false); }));
}

Datum winnow_paradedb_grams_in(PG_FUNCTION_ARGS) {
  PG_RETURN_INT32(pg_entry([&] { return read_modifier(PG_GETARG_DATUM(0), true); }));
}

Datum winnow_paradedb_unsupported_in(FunctionCallInfo /*fcinfo*/) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("pg_winnow_paradedb does not support this cast"),
          errhint("In a query, use column @@@ winnow.boost(...), winnow.fuzzy(...) or "
                  "winnow.phrase(...). In an index, use pdb.unicode_words or winnow.text_ops."));
  pg_unreachable();
}

Datum winnow_paradedb_modifier_out(PG_FUNCTION_ARGS) {
  PG_RETURN_CSTRING(pg_entry(
      [&] { return utf8_to_cstring(print_modifier(Modifier::unpack(PG_GETARG_INT32(0)))); }));
}

Datum winnow_paradedb_analyzer(PG_FUNCTION_ARGS) {
  auto* index = reinterpret_cast<Relation>(PG_GETARG_POINTER(0));
  const FormData_pg_attribute* column = TupleDescAttr(RelationGetDescr(index), PG_GETARG_INT32(1));
  return pg_entry([&] { return analyzer_options(column->atttypid, column->atttypmod); });
}

// The cast to text[]. Only the expression knows the modifier of its argument.
Datum winnow_paradedb_tokens(PG_FUNCTION_ARGS) {
  const Node* call = fcinfo->flinfo->fn_expr;
  if (call == nullptr || !IsA(call, FuncExpr)) elog(ERROR, "pdb.tokens was not called by a query");
  const Node* value = as_node(linitial(reinterpret_cast<const FuncExpr*>(call)->args));
  const Oid type = exprType(value);
  const int32 modifier = exprTypmod(value);
  const Datum options = pg_entry([&] { return analyzer_options(type, modifier); });
  return DirectFunctionCall2(winnow_tokenize, PG_GETARG_DATUM(0), options);
}
