#include "am/values/row_encoder.hpp"

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/searched_value.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/pg/scratch_memory.hpp"
#include "am/values/datum.hpp"
#include "am/values/jsonb_terms.hpp"
#include "text/analysis/string_list.hpp"
#include "text/index/word_cache.hpp"

namespace winnow {

struct RowEncoder::State {
  explicit State(Relation index) : columns(IndexColumns::of(index)) {
    for (const IndexColumn& column : columns->columns) {
      const bool is_text = column.codec.type() == ValueType::Text;
      analyzers.push_back(is_text ? analyzer_for(column.analyzer) : nullptr);
    }
    left_to_builder.resize(analyzers.size());
  }

  void add(const IndexColumn& column, Datum value) {
    if (left_to_builder[column.field] != nullptr)
      return writer.add_keyword(Utf8Datum(value).view());
    switch (columns->schema[column.field].kind) {
      case FieldKind::Integer:
        writer.add_integer(column.codec.to_integer(value));
        break;
      case FieldKind::Keyword:
        writer.add_keyword(column.codec.to_bytes(value, key));
        break;
      case FieldKind::KeywordSet:
      case FieldKind::Text:
        writer.open_terms();
        add_terms(column, value);
        writer.close_terms();
        break;
    }
  }

  void add_terms(const IndexColumn& column, Datum value) {
    if (column.codec.type() == ValueType::Text) {
      analyze_strings(*analyzers[column.field], SearchedValue(value, column.shape).view(),
                      add_tokens);
    } else if (column.codec.type() == ValueType::Jsonb) {
      for_each_jsonb_term(value, [this](std::string_view term) { writer.add_member(term); });
    } else {
      const ArrayElements elements = ArrayElements::of(value);
      for (const Datum element : elements.values)
        writer.add_member(column.codec.to_bytes(element, key));
      if (elements.has_null) writer.add_member(kNullElement);
    }
  }

  std::shared_ptr<const IndexColumns> columns;
  std::vector<std::shared_ptr<Analyzer>> analyzers;  // by field
  BuildAnalyzers left_to_builder;
  RowWriter writer;
  TokenConsumer add_tokens = [this](std::span<const Token> tokens) { writer.add_tokens(tokens); };
  std::string key;
};

RowEncoder::RowEncoder(Relation index) : state_(std::make_unique<State>(index)) {}
RowEncoder::~RowEncoder() = default;

const Schema& RowEncoder::schema() const { return state_->columns->schema; }

BuildAnalyzers RowEncoder::leave_texts_to_builder() {
  for (const IndexColumn& column : state_->columns->columns) {
    Analyzer* const analyzer = state_->analyzers[column.field].get();
    if (analyzer != nullptr && column.shape == TextShape::Plain &&
        WordCache::suits(analyzer->spec())) {
      state_->left_to_builder[column.field] = analyzer;
    }
  }
  return state_->left_to_builder;
}

Bytes RowEncoder::encode(const ItemPointerData& tid, const Datum* values, const bool* is_null) {
  const ScratchMemory scratch;
  state_->writer.start(Tid(BlockIdGetBlockNumber(&tid.ip_blkid), tid.ip_posid));
  for (const IndexColumn& column : state_->columns->columns) {
    if (is_null[column.field]) {
      state_->writer.add_null();
    } else {
      state_->add(column, values[column.field]);
    }
  }
  return state_->writer.bytes();
}

}  // namespace winnow
