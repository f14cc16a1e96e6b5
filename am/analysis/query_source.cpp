#include "am/analysis/query_source.hpp"

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/dictionary_contents.hpp"
#include "am/analysis/dictionary_names.hpp"
#include "am/analysis/drift.hpp"
#include "am/analysis/text_datum.hpp"
#include "columnar/interrupts.hpp"
#include "text/analysis/literals.hpp"
#include "text/query/compiler.hpp"
#include "text/query/expression_text.hpp"
#include "text/query/limits.hpp"
#include "text/query/query_codec.hpp"

namespace winnow {
namespace {

constexpr std::string_view kUsing = "using";

// Tables and views may hold a bound query, and pg_upgrade keeps a table's bytes.
constexpr uint8_t kSourceVersion = 1;
constexpr uint8_t kSourceWithShape = 2;  // a byte for the shape of its only column follows

[[noreturn]] void reject_columns(std::string_view rest) {
  throw Error(Error::Kind::InvalidText,
              "invalid input syntax for type winnow.bound_query at " + excerpt(rest));
}

bool take_quoted(std::string_view& text, char quote, std::string& value) {
  size_t end = 0;
  if (!text.starts_with(quote) || !read_quoted(text, end, value)) return false;
  text = trim(text.substr(end));
  return true;
}

// All that the analysed query depends on, apart from its source.
std::string analysis_stamp(const std::vector<ColumnBinding>& columns) {
  static const std::string kStamp = [] {
    const AnalysisVersions versions = current_analysis_versions();
    ByteWriter out;
    out.put_varint(kQueryVersion);
    out.put_varint(versions.analyzer);
    out.put_varint(versions.icu);
    out.put_varint(versions.stemmers);
    return std::string(text_of(out.bytes()));
  }();
  std::string stamp = kStamp;
  for (const ColumnBinding& column : columns) {
    const std::shared_ptr<Analyzer> analyzer = analyzer_for(column.options);
    if (analyzer->spec().dictionaries.empty()) continue;
    stamp += " " + std::to_string(fingerprint_dictionaries(analyzer->spec()));
  }
  return stamp;
}

Query analyse(const Expression& expression, const std::vector<ColumnBinding>& columns) {
  std::vector<std::shared_ptr<Analyzer>> analyzers;
  std::vector<SearchedColumn> searched;
  for (const ColumnBinding& column : columns) {
    analyzers.push_back(analyzer_for(column.options));
    searched.push_back({column.name, analyzers.back().get(), column.shape});
  }
  return compile_query(expression, searched);
}

void refuse_column_names(const Expression& expression) {
  check_recursion();
  for (const Expression& child : expression.children) refuse_column_names(child);
  if (expression.kind != Expression::Kind::Field || !may_name_column(expression)) return;
  WINNOW_RAISE(errcode(ERRCODE_INDETERMINATE_DATATYPE),
               errmsg("could not determine which column a name in a search refers to"),
               errdetail("The names of an ARRAY's columns are not known in a constraint, an index, "
                         "a generated column or a trigger's condition."),
               errhint("Search that column by itself, without name:. If the name is a word to "
                       "search for, put it in double quotes."));
}

}  // namespace

void throw_unknown_analyzer() {
  WINNOW_RAISE(
      errcode(ERRCODE_INDETERMINATE_DATATYPE),
      errmsg("could not determine which analyzer to use for a search"),
      errdetail("The analyzer comes from the searched column's index. None can be found for a "
                "function's argument or result, a constraint, a "
                "foreign table or rows that Citus has gathered, nor for a mix of columns whose "
                "analyzers differ."),
      errhint("Name the analyzer: column @@@ winnow.analyzed(winnow.match('words'), "
              "'language=english')."));
}

std::optional<std::string> named_as_in(std::string_view named, std::string_view indexed) {
  if (indexed == kUnknownOptions) return std::nullopt;
  const AnalyzerSpec theirs = AnalyzerSpec::parse(indexed);
  AnalyzerSpec ours = AnalyzerSpec::parse(named);
  ours.version = std::min(ours.version, theirs.version);
  const std::string options = ours.to_string();
  if (!ours.dictionaries.empty()) qualify_dictionaries(ours, true);
  return ours.analyzes_like(theirs) || options == indexed ? std::optional(options) : std::nullopt;
}

const char* shape_keyword(TextShape shape) {
  return shape == TextShape::Plain ? "" : shape == TextShape::Array ? "array " : "jsonb ";
}

std::string print_columns(const std::vector<ColumnBinding>& columns) {
  std::string text;
  for (const ColumnBinding& column : columns) {
    if (!text.empty()) text += ", ";
    text += shape_keyword(column.shape);
    if (!column.name.empty()) {
      append_quoted(text, column.name, '"');
      text += ' ';
    }
    append_quoted(text, column.options, '\'');
  }
  return text;
}

std::vector<ColumnBinding> read_columns(std::string_view text) {
  std::vector<ColumnBinding> columns;
  for (;; text.remove_prefix(1)) {
    text = trim(text);
    ColumnBinding& column = columns.emplace_back();
    for (const TextShape shape : {TextShape::Array, TextShape::Json}) {
      const std::string_view keyword = shape_keyword(shape);
      if (columns.size() > 1 || !text.starts_with(keyword)) continue;
      column.shape = shape;
      text.remove_prefix(keyword.size());
    }
    take_quoted(text, '"', column.name);
    if (!take_quoted(text, '\'', column.options)) reject_columns(text);
    if (text.empty()) return columns;
    if (!text.starts_with(',') || column.shape != TextShape::Plain) reject_columns(text);
  }
}

Datum make_bound_query(const Expression& expression, std::vector<ColumnBinding> columns) {
  if (columns.size() > kMaxQueryColumns) {
    throw_past_limit("too many columns are searched at once", kMaxQueryColumns, "columns");
  }
  const std::string* named = named_analyzer(expression);
  ByteWriter out;
  const TextShape shape = columns.empty() ? TextShape::Plain : columns[0].shape;
  out.put_byte(shape == TextShape::Plain ? kSourceVersion : kSourceWithShape);
  if (shape != TextShape::Plain) out.put_byte(static_cast<uint8_t>(shape));
  out.put_varint(columns.size());
  for (ColumnBinding& column : columns) {
    if (named != nullptr) column.options = named_as_in(*named, column.options).value_or(*named);
    if (column.options == kUnknownOptions) throw_unknown_analyzer();
    if (column.name == kUnknownName) {
      refuse_column_names(expression);
      column.name.clear();
    }
    out.put_string(column.name);
    out.put_string(column.options);
  }
  out.put_string(print_expression(expression));
  out.put_string(analysis_stamp(columns));
  write_query(analyse(expression, columns), out);
  return bytes_to_datum(text_of(out.bytes()));
}

QuerySource QuerySource::read(ByteReader& in) {
  const uint8_t version = in.get_byte();
  if (version != kSourceVersion && version != kSourceWithShape) {
    throw Error(Error::Kind::Unsupported,
                "this winnow.bound_query was made by another version of pg_winnow");
  }
  const auto shape = static_cast<TextShape>(version == kSourceWithShape ? in.get_byte() : 0);
  QuerySource source;
  for (uint64_t count = in.get_varint(); count > 0; --count) {
    ColumnBinding& column = source.columns.emplace_back();
    column.name = in.get_string();
    column.options = in.get_string();
    column.shape = shape;
  }
  source.expression = in.get_string();
  return source;
}

Query QuerySource::read_analysed(ByteReader& in) const {
  if (in.get_string() == analysis_stamp(columns)) return read_query(in, columns.size());
  return analyse(read_expression(expression), columns);
}

size_t hash_of_words(std::string_view bound_query) {
  ByteReader in(bytes_of(bound_query));
  return std::hash<std::string_view>()(QuerySource::read(in).expression);
}

std::string print_bound_query(Datum value) {
  const DatumBytes bytes(value);
  ByteReader in(bytes_of(bytes.view()));
  const QuerySource source = QuerySource::read(in);
  return std::string(source.expression) + " " + std::string(kUsing) + " " +
         print_columns(source.columns);
}

Datum read_bound_query(std::string_view text) {
  check_query_text_bytes(text.size());
  const Expression expression = take_expression(text);
  validate(expression);
  if (!text.starts_with(kUsing)) reject_columns(text);
  return make_bound_query(expression, read_columns(text.substr(kUsing.size())));
}

}  // namespace winnow
