#include "text/query/matcher.hpp"

#include <algorithm>
#include <vector>

#include "columnar/interrupts.hpp"
#include "text/query/phrase.hpp"
#include "text/query/query_size.hpp"

namespace winnow {

void for_each_reading(const Query& leaf, const AnalyzedText& text, const PhraseVisitor& visit) {
  std::vector<std::span<const uint32_t>> positions;
  for (const PhraseTerm& term : leaf.phrase) {
    const bool is_whole = !leaf.is_prefix || &term != &leaf.phrase.back();
    if (positions.emplace_back(text.positions(term.term)).empty() && is_whole) return;
  }
  if (!leaf.is_prefix) return visit(leaf.phrase.back().term, positions);
  Expansion completions(leaf);
  for (uint32_t index = 0; index < text.term_count(); ++index) {
    check_interrupts();
    if (!completions.match(text, index)) continue;
    positions.back() = text.positions_at(index);
    visit(text.term_at(index), positions);
  }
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
      bool is_found = false;
      for_each_reading(node, fields[node.field], [&](std::string_view /*last*/, auto positions) {
        is_found = is_found || has_phrase(positions, node.phrase, node.distance);
      });
      return is_found;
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
