#include "text/query/matcher.hpp"

#include <algorithm>
#include <vector>

#include "columnar/interrupts.hpp"
#include "text/query/phrase.hpp"
#include "text/query/query_size.hpp"

namespace winnow {

std::vector<std::span<const uint32_t>> phrase_positions(const Query& leaf,
                                                        const AnalyzedText& text) {
  std::vector<std::span<const uint32_t>> positions;
  for (const PhraseTerm& term : leaf.phrase) {
    const std::span<const uint32_t> list = text.positions(term.term);
    if (list.empty()) return {};
    positions.push_back(list);
  }
  return positions;
}

uint32_t phrase_frequency(const Query& leaf, const AnalyzedText& text) {
  const auto positions = phrase_positions(leaf, text);
  return positions.empty() ? 0 : phrase_frequency(positions, leaf.phrase, leaf.distance);
}

Matcher::Matcher(const Query& query) : query_(query), query_memory_(bytes_to_hold(query)) {}

std::shared_ptr<Expansion> Matcher::expansion(const Query& leaf) {
  if (const auto kept = expansions_.find(&leaf); kept != expansions_.end()) return kept->second;
  auto made = std::make_shared<Expansion>(leaf);
  const size_t before = expansion_memory_.taken();
  expansion_memory_.take(made->max_bytes());
  if (expansion_memory_.is_spent()) {
    expansion_memory_.shrink_to(before);
  } else {
    expansions_.emplace(&leaf, made);
  }
  return made;
}

bool Matcher::matches(const Query& node, std::span<const AnalyzedText> fields) {
  switch (node.kind) {
    case Query::Kind::Nothing:
      return false;
    case Query::Kind::Everything:
      return true;
    case Query::Kind::Term:
      return !fields[node.field].positions(node.text).empty();
    case Query::Kind::Phrase: {
      check_interrupts();
      const auto positions = phrase_positions(node, fields[node.field]);
      return !positions.empty() && has_phrase(positions, node.phrase, node.distance);
    }
    case Query::Kind::Prefix:
    case Query::Kind::Fuzzy:
    case Query::Kind::Regex:
      return matches_expansion(node, fields[node.field]);
    case Query::Kind::BestOf:
      check_recursion();
      return std::any_of(node.should.begin(), node.should.end(),
                         [&](const Query& child) { return matches(child, fields); });
    case Query::Kind::Boolean:
      return matches_boolean(node, fields);
  }
  return false;
}

bool Matcher::matches_boolean(const Query& node, std::span<const AnalyzedText> fields) {
  check_recursion();
  const auto holds = [&](const Query& child) { return matches(child, fields); };
  if (!std::all_of(node.must.begin(), node.must.end(), holds)) return false;
  uint32_t missing = node.min_should;
  for (auto child = node.should.begin(); missing > 0 && child != node.should.end(); ++child) {
    if (holds(*child)) --missing;
  }
  return missing == 0 && std::none_of(node.must_not.begin(), node.must_not.end(), holds);
}

bool Matcher::matches_expansion(const Query& leaf, const AnalyzedText& text) {
  const std::shared_ptr<Expansion> terms = expansion(leaf);
  for (uint32_t index = 0; index < text.term_count(); ++index) {
    check_interrupts();
    if (terms->match(text, index)) return true;
  }
  return false;
}

}  // namespace winnow
