#include "executor/score/row_score.hpp"

#include <algorithm>
#include <cstring>

#include "am/analysis/query_datum.hpp"
#include "am/analysis/query_memo.hpp"
#include "am/analysis/query_source.hpp"
#include "am/analysis/searched_value.hpp"
#include "am/pg/versions.hpp"
#include "executor/score/explanation.hpp"
#include "executor/score/row_set.hpp"
#include "executor/score/score_call.hpp"
#include "executor/score/score_query.hpp"
#include "text/search/row_scorer.hpp"

extern "C" {
#include "nodes/nodeFuncs.h"
}

namespace winnow {
namespace {

// The branches of a UNION share one query, which is made for the first.
[[noreturn]] void refuse_mixed_arrays() {
  WINNOW_RAISE(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
               errmsg("winnow.score cannot score a mix of ARRAY[a, b] and other arrays"),
               errhint("Search and score in each branch of the UNION."));
}

// Lives as long as the call's place in the plan, and keeps the queries that it repeats.
class RowScore {
 public:
  RowScore(FuncExpr* call, MemoryContext statement);

  float score(const NullableDatum* arguments);
  Datum explain(const NullableDatum* arguments);

 private:
  static constexpr int kWhole = -1;

  struct Search {
    List* names;
    TextShape shape;  // of its value's type
  };
  // A value that several searches share is analysed once.
  struct Field {
    std::shared_ptr<Analyzer> analyzer;
    int search;
    int element;  // of that search's ARRAY[...], or kWhole
  };
  struct Weighed {
    std::vector<Field> fields;
    std::optional<ScoreQuery> query;
  };

  Weighed& find_queries(const NullableDatum* arguments);
  void analyze(const std::vector<Field>& fields, const NullableDatum* arguments);
  std::unique_ptr<Weighed> weigh_queries(const NullableDatum* arguments, Oid partition) const;
  uint16_t number_of(Field field, std::vector<Field>& fields) const;
  NullableDatum value_of(const Field& field, const NullableDatum* arguments) const;

  ScoreCall call_;
  MemoryContext statement_;
  std::vector<Search> searches_;
  std::vector<std::string_view> key_;  // the partition, and each bound query; empty for a NULL
  QueryMemo<Weighed> memo_;
  std::vector<AnalyzedText> texts_;
};

RowScore::RowScore(FuncExpr* call, MemoryContext statement) : call_(call), statement_(statement) {
  for (int i = 0; i < call_.search_count(); ++i) {
    List* names = pg_call([&] {
      MemoryContext previous = MemoryContextSwitchTo(statement);
      List* result = call_.column_names(i);
      MemoryContextSwitchTo(previous);
      return result;
    });
    const Oid type = pg_call([&] { return exprType(reinterpret_cast<Node*>(call_.value(i))); });
    searches_.push_back({names, pg_call([&] { return shape_of_type(type); })});
  }
}

RowScore::Weighed& RowScore::find_queries(const NullableDatum* arguments) {
  key_.assign(1 + searches_.size(), {});
  for (int i = 0; i < call_.search_count(); ++i) {
    const NullableDatum& argument = arguments[ScoreCall::query_argument(i)];
    if (argument.isnull) continue;
    const varlena* value = pg_call([&] { return PG_DETOAST_DATUM(argument.value); });
    key_[1 + i] = {VARDATA(value), VARSIZE(value) - VARHDRSZ};
  }
  const bool has_partition = call_.has_partition() && !arguments[call_.partition_argument()].isnull;
  const Oid partition =
      has_partition ? DatumGetObjectId(arguments[call_.partition_argument()].value) : InvalidOid;
  key_[0] = {reinterpret_cast<const char*>(&partition), sizeof(partition)};
  const auto hash_words = [&] {
    size_t hash = 0;
    for (const std::string_view query : std::span(key_).subspan(1)) {
      if (!query.empty()) hash += hash_of_words(query);
    }
    return hash;
  };
  return memo_.get(key_, hash_words, [&] { return weigh_queries(arguments, partition); });
}

std::unique_ptr<RowScore::Weighed> RowScore::weigh_queries(const NullableDatum* arguments,
                                                           Oid partition) const {
  const NullableDatum* rows = call_.rows() == nullptr ? nullptr : &arguments[call_.rows_argument()];
  auto weighed = std::make_unique<Weighed>();
  weighed->query.emplace(statement_, call_.table(), partition,
                         rows == nullptr ? nullptr : &RowSet::with_id(DatumGetInt64(rows->value)));
  for (int i = 0; i < call_.search_count(); ++i) {
    const NullableDatum& argument = arguments[ScoreCall::query_argument(i)];
    if (argument.isnull) continue;
    BoundQuery search = BoundQuery::from_datum(argument.value);
    if (std::ssize(search.analyzers) != list_length(searches_[i].names)) refuse_mixed_arrays();
    const bool is_listed =
        searches_[i].shape == TextShape::Array && search.shape == TextShape::Plain;
    std::vector<uint16_t> numbers;
    for (int column = 0; column < list_length(searches_[i].names); ++column) {
      numbers.push_back(
          number_of({search.analyzers[column], i, is_listed ? column : kWhole}, weighed->fields));
    }
    weighed->query->add(std::move(search), searches_[i].names, numbers);
  }
  return weighed;
}

uint16_t RowScore::number_of(Field field, std::vector<Field>& fields) const {
  const auto known = std::find_if(fields.begin(), fields.end(), [&](const Field& other) {
    return other.element == field.element &&
           pg_call([&] { return equal(call_.value(other.search), call_.value(field.search)); }) &&
           other.analyzer->spec().analyzes_like(field.analyzer->spec());
  });
  const auto number = static_cast<uint16_t>(known - fields.begin());
  if (known == fields.end()) fields.push_back(std::move(field));
  return number;
}

NullableDatum RowScore::value_of(const Field& field, const NullableDatum* arguments) const {
  NullableDatum value = arguments[ScoreCall::value_argument(field.search)];
  if (value.isnull || field.element == kWhole) return value;
  const std::vector<std::optional<Datum>> columns = array_elements(value.value);
  if (std::ssize(columns) != list_length(searches_[field.search].names)) refuse_mixed_arrays();
  return {columns[field.element].value_or(0), !columns[field.element]};
}

void RowScore::analyze(const std::vector<Field>& fields, const NullableDatum* arguments) {
  texts_.resize(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    const NullableDatum value = value_of(fields[i], arguments);
    if (value.isnull) {
      texts_[i].clear();
      texts_[i].finish();
    } else {
      const TextShape shape =
          fields[i].element == kWhole ? searches_[fields[i].search].shape : TextShape::Plain;
      texts_[i].assign(*fields[i].analyzer, SearchedValue(value.value, shape).view());
    }
  }
}

float RowScore::score(const NullableDatum* arguments) {
  auto& [fields, query] = find_queries(arguments);
  analyze(fields, arguments);
  const float score = score_row(query->weighted(), texts_);
  for (AnalyzedText& text : texts_) text.release_if_large();
  return score;
}

Datum RowScore::explain(const NullableDatum* arguments) {
  auto& [fields, query] = find_queries(arguments);
  analyze(fields, arguments);
  std::vector<const char*> names;
  names.reserve(fields.size());
  for (const Field& field : fields) {
    const int column = field.element == kWhole ? 0 : field.element;
    names.push_back(static_cast<char*>(list_nth(searches_[field.search].names, column)));
  }
  const Datum explanation = explain_row(query->weighted(), texts_, names);
  for (AnalyzedText& text : texts_) text.release_if_large();
  return explanation;
}

RowScore& row_score_of(FunctionCallInfo call) {
  FmgrInfo* function = call->flinfo;
  // It is declared with one argument, so a call with more can only have come from the planner.
  if (call->nargs <= ScoreCall::query_argument(0) || function->fn_expr == nullptr) {
    WINNOW_RAISE(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                 errmsg("winnow.bm25 cannot be called directly"), errhint("Use winnow.score."));
  }
  if (function->fn_extra == nullptr) {
    function->fn_extra = make_in_context<RowScore>(
        function->fn_mcxt, castNode(FuncExpr, function->fn_expr), function->fn_mcxt);
  }
  return *static_cast<RowScore*>(function->fn_extra);
}

}  // namespace

float score_from_row(FunctionCallInfo call) { return row_score_of(call).score(call->args); }

Datum explanation_from_row(FunctionCallInfo call) { return row_score_of(call).explain(call->args); }

}  // namespace winnow
