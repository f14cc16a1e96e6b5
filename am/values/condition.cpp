#include "am/values/condition.hpp"

#include <algorithm>

#include "am/analysis/bound_query.hpp"
#include "am/values/comparison.hpp"
#include "am/values/datum.hpp"
#include "am/values/filter_algebra.hpp"
#include "am/values/jsonb_terms.hpp"
#include "am/values/key_list.hpp"

namespace winnow {
namespace {

using Form = Condition::Form;

Filter compare(const IndexColumn& column, Strategy strategy, const Operand& operand) {
  return column.codec.traits().has_integers() ? compare_integer_field(column, strategy, operand)
                                              : compare_keyword_field(column, strategy, operand);
}

std::vector<Filter> equal_to_each(const IndexColumn& column, std::span<const Datum> values,
                                  Operand operand) {
  std::vector<Filter> each;
  each.reserve(values.size());
  for (const Datum value : values) {
    check_interrupts();
    operand.value = value;
    each.push_back(compare(column, Strategy::Equal, operand));
  }
  return each;
}

Filter equal_to_any(const IndexColumn& column, std::span<const Datum> values, Operand operand) {
  return any_of(equal_to_each(column, values, operand));
}

// The array operators take a NULL element to equal nothing.
Filter match_keyword_array(const IndexColumn& column, Strategy strategy, const Operand& array) {
  const ArrayElements elements = ArrayElements::of(array.value);
  const Operand element{.type = column.codec.element_type(), .collation = array.collation};
  if (strategy == Strategy::Overlaps) return equal_to_any(column, elements.values, element);
  if (elements.has_null) return no_row();
  if (elements.empty()) return is_not_null(column.field);
  return all_of(equal_to_each(column, elements.values, element));
}

Filter match_jsonb_keys(FieldId field, Strategy strategy, Datum keys) {
  if (strategy == Strategy::HasKey) return has_any_term(field, {jsonb_key_term(text_bytes(keys))});
  std::vector<std::string> terms;
  for (const Datum key : ArrayElements::of(keys).values) {
    terms.push_back(jsonb_key_term(text_bytes(key)));
  }
  return strategy == Strategy::HasAnyKey ? has_any_term(field, std::move(terms))
                                         : has_all_terms(field, std::move(terms));
}

// A condition's results on all rows. It is false on the rows that pass neither filter.
struct Outcome {
  Filter is_true;
  Filter is_unknown;  // may also pass rows of `is_true`, on which the condition is true
};

// Works out the Outcome of one condition.
class Evaluation {
 public:
  Evaluation(const IndexColumns& columns, const Condition& condition)
      : columns_(columns), condition_(condition), column_(columns[condition.fields.front()]) {}

  Outcome outcome() {
    switch (condition_.form) {
      case Form::NotDistinct:
        return {condition_.value.isnull ? null_column() : match(condition_.value.value), no_row()};
      case Form::AnyElement:
        return any_element();
      case Form::AnyKey:
        return any_key(*condition_.keys);
      default:
        break;
    }
    if (condition_.value.isnull) return {no_row(), every_row()};
    if (condition_.form == Form::Plain) return {match(condition_.value.value), null_column()};

    const ArrayElements elements = ArrayElements::of(condition_.value.value);
    return condition_.form == Form::AnyValue ? any_value(elements) : all_values(elements);
  }

  // Whether `is_true` may pass rows on which the condition is false.
  bool lossy() const { return lossy_; }

  // Whether the segments' doc sets may be larger than the filters, whether negated or not.
  bool approximated() const { return approximated_; }

 private:
  Outcome any_value(const ArrayElements& elements) {
    if (elements.empty()) return {no_row(), no_row()};
    return {any_of(match_each(elements)), elements.has_null ? every_row() : null_column()};
  }

  Outcome any_key(const KeyList& list) const {
    if (list.is_empty()) return {no_row(), no_row()};
    return {has_any_key(column_.field, list.keys()), list.has_null() ? every_row() : null_column()};
  }

  Outcome all_values(const ArrayElements& elements) {
    if (elements.empty()) return {every_row(), no_row()};
    // NOT IN as one complement, instead of an intersection of as many as it has values.
    Filter all =
        condition_.strategy == Strategy::NotEqual
            ? other_values(column_.field, equal_to_any(column_, elements.values, operand()))
            : all_of(match_each(elements));
    if (!elements.has_null) return {std::move(all), null_column()};
    return {no_row(), either(std::move(all), null_column())};
  }

  Outcome any_element() const {
    const FieldId field = column_.field;
    if (condition_.value.isnull) return {no_row(), either(null_column(), terms_from(field, {}))};
    return {compare(column_, Strategy::Equal, operand(condition_.value.value)),
            either(null_column(), has_any_term(field, {std::string(kNullElement)}))};
  }

  std::vector<Filter> match_each(const ArrayElements& elements) {
    std::vector<Filter> each;
    each.reserve(elements.values.size());
    for (const Datum value : elements.values) {
      check_interrupts();
      each.push_back(match(value));
    }
    return each;
  }

  // The rows on which `column op value` is true.
  Filter match(Datum value) {
    const Strategy strategy = condition_.strategy;
    switch (column_.codec.type()) {
      case ValueType::Text:
        return match_search(value);
      case ValueType::KeywordArray:
        return match_keyword_array(column_, strategy, operand(value));
      case ValueType::Jsonb:
        return strategy == Strategy::Contains ? match_jsonb_pattern(value)
                                              : match_jsonb_keys(column_.field, strategy, value);
      default:
        break;
    }
    if (strategy == Strategy::StartsWith) return match_prefix(value);
    if (strategy != Strategy::NotEqual) return compare(column_, strategy, operand(value));
    return other_values(column_.field, compare(column_, Strategy::Equal, operand(value)));
  }

  Filter match_prefix(Datum value) {
    if (!column_.codec.stored_equality_is_exact(condition_.collation)) return undecided();
    return keywords_with_prefix(column_, operand(value));
  }

  Filter match_jsonb_pattern(Datum value) {
    ContainmentTerms needed = jsonb_containment_terms(value);
    if (!needed.sufficient) lossy_ = true;
    return has_all_terms(column_.field, std::move(needed.terms));
  }

  Filter match_search(Datum value) {
    BoundQuery bound = BoundQuery::from_datum(value);
    const auto analyzes_alike = [&](FieldId field, const std::shared_ptr<Analyzer>& analyzer) {
      return columns_[field].analyzer.analyzes_like(analyzer->spec());
    };
    // To a query for plain texts, an indexed array is a list of columns.
    if (bound.shape != column_.shape ||
        !std::equal(condition_.fields.begin(), condition_.fields.end(), bound.analyzers.begin(),
                    bound.analyzers.end(), analyzes_alike)) {
      return undecided();
    }

    const bool matches_empty_text = may_match_empty_text(bound.query);
    map_fields(bound.query, condition_.fields);
    Filter filter = matches_query(std::move(bound.query));
    if (!is_exact(filter, columns_.schema)) approximated_ = true;
    // To a query, a NULL is an empty text.
    if (!matches_empty_text) return filter;
    return both(std::move(filter), complement(null_column()));
  }

  static bool may_match_empty_text(const Query& query) {
    check_recursion();
    switch (query.kind) {
      case Query::Kind::Everything:
        return true;
      case Query::Kind::BestOf:
        return std::any_of(query.should.begin(), query.should.end(), may_match_empty_text);
      case Query::Kind::Boolean:
        return std::all_of(query.must.begin(), query.must.end(), may_match_empty_text) &&
               std::count_if(query.should.begin(), query.should.end(), may_match_empty_text) >=
                   query.min_should;
      default:
        return false;
    }
  }

  // For what only the row can decide.
  Filter undecided() {
    lossy_ = true;
    return complement(null_column());
  }

  Filter null_column() const {
    return condition_.searches_array ? no_row() : is_null(column_.field);
  }

  Operand operand(Datum value = 0) const {
    return {value, condition_.value_type, condition_.collation};
  }

  const IndexColumns& columns_;
  const Condition& condition_;
  const IndexColumn& column_;
  bool lossy_ = false;
  bool approximated_ = false;
};

}  // namespace

Filter ConditionTranslator::translate(const Condition& condition, Wanted wanted) {
  Evaluation evaluation(columns_, condition);
  Outcome outcome = evaluation.outcome();
  if (evaluation.lossy() || evaluation.approximated()) exact_ = false;

  // The complement of too many rows is too few.
  if (!wanted.truth && evaluation.lossy()) return every_row();

  if (!wanted.truth && !wanted.or_null && outcome.is_unknown.kind == Filter::Kind::IsNull) {
    return other_values(outcome.is_unknown.field, std::move(outcome.is_true));
  }
  // False or NULL is "not true", and false alone is "neither true nor NULL".
  Filter filter = wanted.or_null == wanted.truth
                      ? either(std::move(outcome.is_true), std::move(outcome.is_unknown))
                      : std::move(outcome.is_true);
  if (wanted.truth) return filter;
  return complement(std::move(filter));
}

}  // namespace winnow
