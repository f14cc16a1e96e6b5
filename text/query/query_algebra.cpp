#include "text/query/query_algebra.hpp"

#include <utility>

namespace winnow {
namespace {

using Kind = Query::Kind;

bool is_plain_boolean(const Query& query) {
  return query.kind == Kind::Boolean && query.boost == 1 && query.must_not.empty();
}

bool is_conjunction(const Query& query) { return is_plain_boolean(query) && query.should.empty(); }

bool is_disjunction(const Query& query) {
  return is_plain_boolean(query) && query.must.empty() && query.min_should == 1;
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
