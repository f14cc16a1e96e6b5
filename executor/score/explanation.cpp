#include "executor/score/explanation.hpp"

#include <array>
#include <charconv>
#include <string>

#include "am/analysis/text_datum.hpp"
#include "text/analysis/string_list.hpp"
#include "text/index/norm.hpp"
#include "text/query/query_shape.hpp"

extern "C" {
#include "utils/fmgrprotos.h"
#include "utils/json.h"
}

namespace winnow {
namespace {

const char* kind_name(const Query& leaf) {
  if (leaf.kind == Query::Kind::Phrase) return is_near(leaf) ? "near" : "phrase";
  if (leaf.kind == Query::Kind::Prefix) return "prefix";
  if (leaf.kind == Query::Kind::Fuzzy) return "fuzzy";
  return leaf.kind == Query::Kind::Regex ? "regex" : "word";
}

// Without the marks that stop words are stored under, and with a scope as `path:`.
std::string words_of(const Query& leaf) {
  const std::string_view scope = scope_of(leaf.phrase.empty() ? leaf.text : leaf.phrase[0].term);
  std::string words = leaf.phrase.empty() ? leaf.text.substr(scope.size()) : "";
  for (const PhraseTerm& word : leaf.phrase) {
    words.append(words.empty() ? "" : " ").append(word.term, scope.size());
  }
  std::erase(words, kStopMark);
  return scope.empty() ? words : std::string(path_of(scope)) + ":" + words;
}

class PartWriter {
 public:
  PartWriter() {
    pg_call([this] { initStringInfo(&json_); });
    append("[");
  }

  void begin(double score) {
    append(json_.len > 1 ? ",{\"score\":" : "{\"score\":");
    append_number(score);
  }
  void end() { append("}"); }

  template <class Number>
  void number(const char* name, Number value) {
    append_name(name);
    append_number(value);
  }

  void text(const char* name, const char* value) {
    append_name(name);
    pg_call([&] { escape_json(&json_, value); });
  }

  Datum finish() {
    append("]");
    return pg_call([this] { return DirectFunctionCall1(jsonb_in, CStringGetDatum(json_.data)); });
  }

 private:
  void append(const char* text) {
    pg_call([&] { appendStringInfoString(&json_, text); });
  }

  void append_name(const char* name) {
    pg_call([&] { appendStringInfo(&json_, ",\"%s\":", name); });
  }

  // In the fewest digits that read back as the same bits.
  template <class Number>
  void append_number(Number value) {
    std::array<char, 32> digits{};
    std::to_chars(digits.data(), &digits.back(), value);
    append(digits.data());
  }

  StringInfoData json_{};
};

// The readings of a typed word, other than itself, are not weighed by an idf.
void write_weight(const ScorePart& part, Statistics& statistics, PartWriter& out) {
  const Query& leaf = *part.node->query;
  const uint64_t rows = statistics.field(leaf.field).docs;
  out.number("weight", part.bm25.weight);
  out.number("rows", rows);
  if (leaf.phrase.empty()) out.number("df", statistics.doc_frequency(leaf.field, part.term));
  if (part.node->tiers != nullptr) return;
  const auto idf_of = [&](std::string_view term) {
    return inverse_doc_frequency(rows, statistics.doc_frequency(leaf.field, term));
  };
  double idf = leaf.phrase.empty() ? idf_of(part.term) : 0;
  for (const PhraseTerm& word : leaf.phrase) idf += idf_of(word.term);
  out.number("idf", idf);
  out.number("boost", part.node->boost);
}

void write_frequency(const ScorePart& part, const FieldStatistics& column, uint32_t length,
                     PartWriter& out) {
  out.number("tf", part.frequency);
  out.number("length", length_of_norm(norm_of_length(length)));
  out.number("average_length", column.tokens == 0 ? 1
                                                  : static_cast<double>(column.tokens) /
                                                        static_cast<double>(column.docs));
  out.number("k1", column.k1);
  out.number("b", column.b);
}

}  // namespace

Datum explain_row(const WeightedQuery& query, std::span<const AnalyzedText> fields,
                  std::span<const char* const> columns) {
  std::vector<ScorePart> parts;
  score_row(query, fields, &parts);
  PartWriter out;
  for (const ScorePart& part : parts) {
    const Query& leaf = *part.node->query;
    out.begin(part.score);
    out.text("kind", part.frequency > 0 ? kind_name(leaf) : "bonus");
    if (part.frequency > 0) {
      out.text("column", columns[leaf.field]);
      out.text("words", utf8_to_cstring(words_of(leaf)));
      out.number("bonus", part.bm25.lift);
      write_weight(part, query.statistics(), out);
      write_frequency(part, query.statistics().field(leaf.field), fields[leaf.field].length(), out);
    }
    out.end();
  }
  return out.finish();
}

}  // namespace winnow
