#include "text/query/thesaurus_phrases.hpp"

#include <algorithm>
#include <utility>

#include "text/query/column_words.hpp"

namespace winnow {

using Kind = Expression::Kind;

void join_thesaurus_phrases(Analyzer& analyzer, std::vector<const Expression*>& nodes,
                            std::deque<Expression>& made) {
  const AnalyzerSpec& spec = analyzer.spec();
  if (spec.dictionaries.empty() || spec.is_first_version()) return;
  std::string text;
  std::vector<size_t> ends;  // by node
  for (const Expression* node : nodes) {
    // No thesaurus has this word, and so no phrase reaches across it.
    text.append(node->kind == Kind::Word ? node->text : "0x0x0x0x0").append(" ");
    ends.push_back(text.size());
  }
  const std::vector<std::string_view> found = ColumnWords(analyzer, 0, text).thesaurus_phrases();
  size_t limit = nodes.size();
  for (auto phrase = found.rbegin(); phrase != found.rend(); ++phrase) {
    const size_t begin = phrase->data() - text.data();
    const auto first = std::ranges::upper_bound(ends, begin) - ends.begin();
    const auto last = std::ranges::upper_bound(ends, begin + phrase->size()) - ends.begin();
    if (first == last || std::cmp_greater_equal(last, limit)) continue;
    Expression apart{.kind = Kind::And};
    for (auto i = first; i <= last; ++i) apart.children.push_back(*nodes[i]);
    const size_t start = first == 0 ? 0 : ends[first - 1];
    const Expression together{.kind = Kind::Phrase, .text = text.substr(start, ends[last] - start)};
    made.push_back({.kind = Kind::Or, .children = {together}});
    // As an AND of its own, it would be joined again.
    for (Expression& word : apart.children) word = wrap({.kind = Kind::Or}, std::move(word));
    made.back().children.push_back(std::move(apart));
    nodes.erase(nodes.begin() + first + 1, nodes.begin() + last + 1);
    nodes[first] = &made.back();
    limit = first;
  }
}

}  // namespace winnow
