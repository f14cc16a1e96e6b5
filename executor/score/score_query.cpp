#include "executor/score/score_query.hpp"

#include <algorithm>

#include "text/query/query_shape.hpp"
#include "text/search/expansion_walk.hpp"

extern "C" {
#include "nodes/pg_list.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// Each load visits the index of every partition.
constexpr size_t kTermsPerLoad = 1024;

Query any_of(std::vector<Query> searches) {
  if (searches.size() == 1) return std::move(searches.front());
  Query query;
  if (!searches.empty()) {
    query.kind = Query::Kind::Boolean;
    query.min_should = 1;
    query.should = std::move(searches);
  }
  return query;
}

}  // namespace

const Query& ScoreQuery::add(BoundQuery search, List* names, std::span<const uint16_t> fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (columns_.size() <= fields[i]) columns_.resize(fields[i] + 1);
    const auto* name = static_cast<const char*>(list_nth(names, static_cast<int>(i)));
    columns_[fields[i]] =
        &ColumnStatistics::of(statement_, table_, name, search.analyzers.at(i)->spec(), rows_);
  }
  map_fields(search.query, fields);
  return searches_.emplace_back(std::move(search.query));
}

// Lists the terms whose frequencies are sure to be needed, and silences columns without an index.
void ScoreQuery::prepare_leaves(Query& query,
                                std::vector<std::vector<std::string_view>>& terms) const {
  check_recursion();
  switch (query.kind) {
    case Query::Kind::Nothing:
    case Query::Kind::Everything:
      return;
    case Query::Kind::BestOf:
    case Query::Kind::Boolean:
      for (Query& part : query.must) prepare_leaves(part, terms);
      for (Query& part : query.should) prepare_leaves(part, terms);
      return;
    case Query::Kind::Term:
      terms[query.field].push_back(query.text);
      break;
    case Query::Kind::Phrase:
      for (const PhraseTerm& word : query.phrase) terms[query.field].push_back(word.term);
      break;
    case Query::Kind::Prefix:
    case Query::Kind::Fuzzy:
    case Query::Kind::Regex:
      break;
  }
  if (!columns_[query.field]->has_index()) query.boost = 0;
}

const WeightedQuery& ScoreQuery::weighted() {
  if (weighted_) return *weighted_;

  const auto has_index = [](const ColumnStatistics* column) {
    return column != nullptr && column->has_index();
  };
  if (!columns_.empty() && std::none_of(columns_.begin(), columns_.end(), has_index)) {
    WINNOW_RAISE(
        errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("winnow.score needs a winnow index on the searched column of \"%s\"",
               get_rel_name(table_)),
        errdetail("A score depends on word counts, which only an index keeps."),
        errhint("Create one with the analyzer that the search uses. Foreign partitions have "
                "to compute their own scores, in a view on each server."));
  }

  Query query = any_of(std::move(searches_));
  std::vector<std::vector<std::string_view>> terms(columns_.size());
  prepare_leaves(query, terms);
  for (size_t field = 0; field < columns_.size(); ++field) {
    if (columns_[field] != nullptr) columns_[field]->load(terms[field], scanned_);
  }
  return weighted_.emplace(std::move(query), static_cast<Statistics&>(*this));
}

void ScoreQuery::read_expansions(const WeightedQuery::Node& node) {
  check_recursion();
  for (const WeightedQuery::Node& part : node.must) read_expansions(part);
  for (const WeightedQuery::Node& part : node.should) read_expansions(part);
  const Query& leaf = *node.query;
  if (!is_expansion(leaf) && !is_phrase_prefix(leaf)) return;
  weighted().completions(node);
  Expansion expansion(leaf);
  std::vector<std::string> terms;
  const auto load = [&] {
    columns_[leaf.field]->load(std::vector<std::string_view>(terms.begin(), terms.end()), scanned_);
    terms.clear();
  };
  for (const Segment& segment : scanned_.snapshot->segments()) {
    for_each_expansion(segment.terms(leaf.field), expansion, [&](const TermCursor& term, uint32_t) {
      terms.emplace_back(term.term());
      if (terms.size() == kTermsPerLoad) load();
      return true;
    });
  }
  load();
}

}  // namespace winnow
