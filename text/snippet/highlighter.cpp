#include "text/snippet/highlighter.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"
#include "text/query/phrase.hpp"

namespace winnow {

using Kind = Query::Kind;

constexpr size_t kUsualTokens = 256;

Highlighter::Highlighter(const Query& query, uint16_t field, Analyzer& analyzer)
    : field_(field), analyzer_(analyzer), matcher_(query) {
  add_leaves(query, false, true);
}

// The forms under a BestOf are all one word. Excluding an exclusion asks for the word again.
void Highlighter::add_leaves(const Query& node, bool is_excluded, bool starts_word) {
  check_recursion();
  if (node.kind == Kind::Nothing || node.kind == Kind::Everything) return;
  if (node.kind == Kind::Boolean) {
    for (const Query& child : node.must) add_leaves(child, is_excluded, true);
    for (const Query& child : node.should) add_leaves(child, is_excluded, true);
    for (const Query& child : node.must_not) add_leaves(child, !is_excluded, true);
    return;
  }
  if (is_excluded) return;
  if (starts_word) ++word_count_;
  if (node.kind == Kind::BestOf) {
    for (const Query& form : node.should) add_leaves(form, false, false);
  } else if (node.field == field_) {
    leaves_.push_back({&node, word_count_ - 1});
  }
}

void Highlighter::analyze(std::string_view text) {
  places_.clear();
  places_.reserve(kUsualTokens);
  tokens_.clear();
  analyzer_.analyze(text, [this, text](std::span<const Token> tokens) {
    for (Token token : tokens) {
      places_.push_back({token.position_entry(), token.begin, token.end});
      token.position = static_cast<uint32_t>(places_.size() - 1);
      token.width = 1;
      tokens_.add({&token, 1}, &analyzer_, text);
    }
  });
  tokens_.finish();
}

std::vector<uint32_t> Highlighter::phrase_tokens(const Query& leaf) const {
  const std::vector<std::span<const uint32_t>> tokens = phrase_positions(leaf, tokens_);
  if (tokens.empty()) return {};
  // A term that the phrase repeats shares one list.
  std::vector<std::vector<uint32_t>> lists(tokens.size());
  std::vector<std::span<const uint32_t>> positions;
  for (const std::span<const uint32_t> term : tokens) {
    size_t first = 0;
    while (tokens[first].data() != term.data()) ++first;
    if (lists[first].empty()) {
      for (const uint32_t token : term) lists[first].push_back(places_[token].position);
    }
    positions.emplace_back(lists[first]);
  }

  std::vector<uint32_t> found;
  std::vector<bool> is_found(places_.size());
  for_each_phrase(positions, leaf.phrase, leaf.distance, [&](std::span<const uint32_t> occurrence) {
    for (size_t i = 0; i < occurrence.size(); ++i) {
      const uint32_t token = tokens[i][occurrence[i]];
      if (!is_found[token]) found.push_back(token);
      is_found[token] = true;
    }
  });
  return found;
}

std::vector<uint32_t> Highlighter::matching_tokens(const Query& leaf) {
  if (leaf.kind == Kind::Phrase) return phrase_tokens(leaf);
  if (leaf.kind == Kind::Term) {
    const std::span<const uint32_t> tokens = tokens_.positions(leaf.text);
    return {tokens.begin(), tokens.end()};
  }
  std::vector<uint32_t> found;
  const std::shared_ptr<Expansion> expansion = matcher_.expansion(leaf);
  for (uint32_t term = 0; term < tokens_.term_count(); ++term) {
    check_interrupts();
    if (!expansion->match(tokens_, term)) continue;
    const std::span<const uint32_t> tokens = tokens_.positions_at(term);
    found.insert(found.end(), tokens.begin(), tokens.end());
  }
  return found;
}

void Highlighter::find(std::string_view text, std::vector<Highlight>& highlights) {
  if (leaves_.empty()) return;
  analyze(text);
  std::vector<bool> is_marked(places_.size());
  for (const Leaf& leaf : leaves_) {
    check_interrupts();
    for (const uint32_t token : matching_tokens(*leaf.query)) {
      if (!is_marked[token])
        highlights.push_back({places_[token].begin, places_[token].end, leaf.word});
      is_marked[token] = true;
    }
  }
  tokens_.release_if_large();
  places_ = std::vector<Place>();
}

}  // namespace winnow
