#include "text/query/query_algebra.hpp"

#include <utility>

namespace winnow {
namespace {

using Kind = Query::Kind;

bool is_plain_boolean(const Query& query) {
  return query.kind == Kind::Boolean && query.relation == Query::Relation::None &&
         query.boost == 1 && query.must_not.empty();
}

bool is_conjunction(const Query& query) { return is_plain_boolean(query) && query.should.empty(); }

bool is_disjunction(const Query& query) {
  return is_plain_boolean(query) && query.must.empty() && query.min_should == 1;
}

bool only_excludes(const Query& query) {
  return query.kind == Kind::Boolean && query.should.empty() && query.must.size() == 1 &&
         query.must[0].kind == Kind::Everything;
}

void append_all(std::vector<Query>& to, std::vector<Query>& from) {
  for (Query& query : from) to.push_back(std::move(query));
}

void drop_nothing(std::vector<Query>& queries) {
  std::erase_if(queries, [](const Query& query) { return query.kind == Kind::Nothing; });
}

}  // namespace

Query all_of(std::vector<Query> required, std::vector<Query> optional,
             std::vector<Query> excluded) {
  drop_nothing(optional);
  drop_nothing(excluded);
  if (required.empty()) required.push_back({.kind = Kind::Everything});
  if (required.size() == 1 && optional.empty() && excluded.empty()) return std::move(required[0]);

  Query all{.kind = Kind::Boolean, .should = std::move(optional), .must_not = std::move(excluded)};
  for (Query& query : required) {
    if (query.kind == Kind::Nothing) return {};
    if (is_conjunction(query)) {
      append_all(all.must, query.must);
    } else {
      all.must.push_back(std::move(query));
    }
  }
  return all;
}

Query each_of(std::vector<Query> queries) {
  std::vector<Query> required;
  std::vector<Query> excluded;
  for (Query& query : queries) {
    if (only_excludes(query)) {
      append_all(excluded, query.must_not);
    } else if (query.kind != Kind::Everything) {
      required.push_back(std::move(query));
    }
  }
  return all_of(std::move(required), {}, std::move(excluded));
}

Query at_least(uint32_t count, std::vector<Query> choices) {
  drop_nothing(choices);
  if (choices.size() < count) return {};
  if (choices.size() == count) return all_of(std::move(choices));

  Query some{.kind = Kind::Boolean, .min_should = count};
  some.should.reserve(choices.size());
  for (Query& query : choices) {
    if (count == 1 && is_disjunction(query)) {
      append_all(some.should, query.should);
    } else {
      some.should.push_back(std::move(query));
    }
  }
  return some;
}

Query best_of(std::vector<Query> choices) {
  if (choices.empty()) return {};
  if (choices.size() == 1) return std::move(choices[0]);
  return {.kind = Kind::BestOf, .should = std::move(choices)};
}

}  // namespace winnow
