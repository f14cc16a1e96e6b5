// What a winnow.bound_query is made from, and its text form:
//
//   match('memory leak') using "subject" 'language=english', "body" 'language=english'
//   field(word('red'), 'colour') using jsonb 'language=english'
#pragma once

#include "am/pg/boundary.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "columnar/byte_stream.hpp"
#include "text/analysis/text_shape.hpp"
#include "text/query/expression.hpp"
#include "text/query/query.hpp"

namespace winnow {

struct ColumnBinding {
  std::string name;                    // for name:word; may be empty
  std::string options;                 // of its analyzer
  TextShape shape = TextShape::Plain;  // a column of any other is the only one

  bool operator==(const ColumnBinding&) const = default;
};

// The options of a column whose analyzer cannot be told. Only a query that names one can search it.
inline constexpr const char* kUnknownOptions = "?";

// The name of a table's column where it cannot be told, as in a constraint. A query with name:word
// cannot search it. This is too long to be a real name.
inline constexpr const char* kUnknownName =
    "a column whose name is not known where this expression is evaluated";

[[noreturn]] void throw_unknown_analyzer();

// Options that a query names mean what they mean to an index that has them, however old. So this
// gives them with the version of `indexed`, or nothing if those analyse otherwise.
std::optional<std::string> named_as_in(std::string_view named, std::string_view indexed);

// What print_columns() writes before a column of this shape.
const char* shape_keyword(TextShape shape);

std::string print_columns(const std::vector<ColumnBinding>& columns);
std::vector<ColumnBinding> read_columns(std::string_view text);

// Analyses the expression. An analyzer that it names replaces those of the columns.
Datum make_bound_query(const Expression& expression, std::vector<ColumnBinding> columns);

// The start of a winnow.bound_query's bytes, which every later version must read.
struct QuerySource {
  std::vector<ColumnBinding> columns;
  std::string_view expression;  // its text form

  static QuerySource read(ByteReader& in);

  // Reads the rest. That only saves time: if other code wrote it, the source is analysed again.
  Query read_analysed(ByteReader& in) const;
};

// Equal for bound queries that differ only in their columns.
size_t hash_of_words(std::string_view bound_query);

std::string print_bound_query(Datum value);
Datum read_bound_query(std::string_view text);

}  // namespace winnow
