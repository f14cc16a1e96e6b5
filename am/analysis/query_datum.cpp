#include "am/analysis/query_datum.hpp"

#include <algorithm>

#include "am/analysis/text_datum.hpp"
#include "text/query/expression_text.hpp"
#include "text/query/limits.hpp"
#include "text/query/query_size.hpp"
#include "text/query/search_box.hpp"
#include "text/query/search_memory.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "utils/array.h"
}

namespace winnow {

using Kind = Expression::Kind;

Datum expression_to_datum(const Expression& expression) {
  validate(expression);
  return bytes_to_datum(print_expression(expression));
}

SearchOperator search_operator_of(Datum name, Oid operand_type) {
  const SearchCatalog* catalog = pg_call(search_catalog);
  if (operand_type == catalog->query_type || operand_type == catalog->query_array_type) {
    return SearchOperator::Built;
  }
  const auto* found =
      std::find(kSearchOperatorNames.begin(), kSearchOperatorNames.end(), DatumBytes(name).view());
  if (found == kSearchOperatorNames.end() ||
      (operand_type != TEXTOID && operand_type != TEXTARRAYOID)) {
    throw Error(Error::Kind::InvalidParameter, "there is no such search operator for this type");
  }
  return static_cast<SearchOperator>(found - kSearchOperatorNames.begin());
}

Expression expression_of(SearchOperator search, Datum operand) {
  if (search == SearchOperator::Built) return read_expression(DatumBytes(operand).view());
  const Utf8Datum words(operand);
  check_query_bytes(words.view().size());
  if (search == SearchOperator::SearchBox) return parse_search_box(words.view());
  std::string text(words.view());
  if (search == SearchOperator::Phrase) return {.kind = Kind::Phrase, .text = std::move(text)};
  if (search == SearchOperator::Token) return {.kind = Kind::Token, .text = std::move(text)};
  return {.kind = Kind::Match,
          .text = std::move(text),
          .count = 1,
          .require_all = search == SearchOperator::All};
}

Expression expression_of_any(SearchOperator search, Datum array) {
  Expression any{.kind = Kind::Or};
  QueryMemory memory;
  for (const std::optional<Datum>& element : array_elements(array)) {
    if (!element) continue;
    memory.take(bytes_to_build(any.children.emplace_back(expression_of(search, *element))));
  }
  if (search == SearchOperator::Built) validate(any);
  return any.children.empty() ? Expression{} : any;
}

std::vector<std::optional<Datum>> array_elements(Datum array) {
  Datum* values = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  pg_call([&] {
    ArrayType* flat = DatumGetArrayTypeP(array);
    deconstruct_array(flat, ARR_ELEMTYPE(flat), -1, false, TYPALIGN_INT, &values, &nulls, &count);
  });
  std::vector<std::optional<Datum>> elements(count);
  for (int i = 0; i < count; ++i) {
    if (!nulls[i]) elements[i] = values[i];
  }
  return elements;
}

}  // namespace winnow
