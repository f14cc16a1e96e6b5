#include "text/query/string_scope.hpp"

#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/string_list.hpp"
#include "text/query/limits.hpp"
#include "text/query/query_shape.hpp"

namespace winnow {

void confine_to_strings(Query& query, std::string_view scope) {
  check_recursion();
  for (std::vector<Query>* children : {&query.must, &query.should, &query.must_not}) {
    for (Query& child : *children) confine_to_strings(child, scope);
  }
  if (query.kind == Query::Kind::Term || is_expansion(query)) query.text.insert(0, scope);
  uint32_t previous = query.phrase.empty() ? 0 : query.phrase[0].offset;
  for (PhraseTerm& word : query.phrase) {
    const uint32_t step =
        std::max<uint32_t>(word.offset - std::exchange(previous, word.offset), word.word_length);
    if (query.distance > kMaxSlopInStrings || step > kStringGap - query.distance) {
      throw_past_limit("the words of a phrase may be too far apart for an array or a jsonb value",
                       kMaxSlopInStrings, "words");
    }
    word.term.insert(0, scope);
  }
}

}  // namespace winnow
