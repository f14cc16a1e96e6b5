#include "text/snippet/highlighter.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"
#include "text/analysis/string_list.hpp"
#include "text/query/phrase.hpp"
#include "text/query/query_shape.hpp"

namespace winnow {

using Kind = Query::Kind;

constexpr size_t kUsualTokens = 256;

Highlighter::Highlighter(const Query& query, uint16_t field, Analyzer& analyzer)
    : query_(query), field_(field), analyzer_(analyzer), matcher_(query) {
  number_words(query, false, false);
}

// The forms under a BestOf are all one word. Excluding an exclusion asks for the word again.
void Highlighter::number_words(const Query& node, bool is_excluded, bool is_form) {
  check_recursion();
  if (node.kind == Kind::Nothing || node.kind == Kind::Everything) return;
  if (node.kind != Kind::Boolean && !is_excluded && !is_form) ++word_count_;
  is_form |= node.kind == Kind::BestOf;
  for (const Query& child : node.must) number_words(child, is_excluded, is_form);
  for (const Query& child : node.should) number_words(child, is_excluded, is_form);
  for (const Query& child : node.must_not) number_words(child, !is_excluded, is_form);
  if (node.kind == Kind::Boolean || node.kind == Kind::BestOf) return;
  if (fields_.size() <= node.field) fields_.resize(node.field + 1);
  if (node.field == field_ && !is_excluded) words_.emplace(&node, std::max(word_count_, 1U) - 1);
}

void Highlighter::analyze(std::string_view text) {
  places_.clear();
  places_.reserve(kUsualTokens);
  tokens_.clear();
  analyze_strings(analyzer_, text, [this, text](std::span<const Token> tokens) {
    for (Token token : tokens) {
      places_.push_back({token.position_entry(), token.begin, token.end});
      token.position = static_cast<uint32_t>(places_.size() - 1);
      token.width = 1;
      tokens_.add({&token, 1}, &analyzer_, text);
    }
  });
  tokens_.finish();
}

void Highlighter::add_phrase_tokens(const Query& leaf,
                                    std::span<const std::span<const uint32_t>> tokens,
                                    std::vector<bool>& is_found,
                                    std::vector<uint32_t>& found) const {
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

  for_each_phrase(positions, leaf.phrase, leaf.distance, [&](std::span<const uint32_t> occurrence) {
    for (size_t i = 0; i < occurrence.size(); ++i) {
      const uint32_t token = tokens[i][occurrence[i]];
      if (!is_found[token]) found.push_back(token);
      is_found[token] = true;
    }
  });
}

std::vector<uint32_t> Highlighter::matching_tokens(const Query& leaf) {
  if (leaf.kind == Kind::Term) {
    const std::span<const uint32_t> tokens = tokens_.positions(leaf.text);
    return {tokens.begin(), tokens.end()};
  }
  std::vector<uint32_t> found;
  if (leaf.kind == Kind::Phrase) {
    std::vector<bool> is_found(places_.size());
    for_each_reading(leaf, tokens_, [&](std::string_view /*last*/, auto tokens) {
      add_phrase_tokens(leaf, tokens, is_found, found);
    });
    return found;
  }
  const std::shared_ptr<Expansion> expansion = matcher_.expansion(leaf);
  for (uint32_t term = 0; term < tokens_.term_count(); ++term) {
    check_interrupts();
    if (!expansion->match(tokens_, term)) continue;
    const std::span<const uint32_t> tokens = tokens_.positions_at(term);
    found.insert(found.end(), tokens.begin(), tokens.end());
  }
  return found;
}

// Returns whether the node holds, though perhaps wrongly unless `is_asked`. It keeps the marks of
// the node's leaves if that is as wanted.
bool Highlighter::mark(const Query& node, bool is_wanted, bool is_asked) {
  check_recursion();
  check_interrupts();
  const size_t first = marks_.size();
  bool holds = node.kind == Kind::Everything;
  if (node.kind == Kind::BestOf) {
    holds = mark_forms(node, is_wanted, is_asked);
  } else if (node.kind == Kind::Boolean) {
    holds = mark_members(node, is_wanted, is_asked);
  } else if (node.kind != Kind::Nothing && !holds) {
    return mark_leaf(node, is_wanted, is_asked);
  }
  if (holds != is_wanted && !keeps_all_) unmark_from(first);
  return holds;
}

void Highlighter::unmark_from(size_t first) {
  for (; marks_.size() > first; marks_.pop_back()) is_marked_[marks_.back().token] = false;
}

bool Highlighter::mark_leaf(const Query& leaf, bool is_wanted, bool is_asked) {
  if (leaf.field == field_) {
    const std::vector<uint32_t> tokens = matching_tokens(leaf);
    for (const uint32_t token : tokens) {
      if (is_wanted && !is_marked_[token]) marks_.push_back({token, words_.at(&leaf)});
      is_marked_[token] = is_marked_[token] || is_wanted;
    }
    if (!tokens.empty() || row_ == nullptr || row_->is_whole_field) return !tokens.empty();
  }
  if (row_ == nullptr || !is_asked) return false;
  if (!is_analyzed_[leaf.field]) row_->analyze(leaf.field, fields_[leaf.field]);
  is_analyzed_[leaf.field] = true;
  return matcher_.matches(leaf, fields_);
}

bool Highlighter::mark_forms(const Query& node, bool is_wanted, bool is_asked) {
  bool holds = false;
  for (const bool takes_typos : {false, true}) {
    for (const Query& form : node.should) {
      if ((form.tier >= Query::kTypo) != takes_typos) continue;
      holds |= mark(form, is_wanted, is_asked && !holds);
    }
    if (holds) break;
  }
  return holds;
}

bool Highlighter::mark_members(const Query& node, bool is_wanted, bool is_asked) {
  is_asked |= !is_wanted || !is_plain_disjunction(node);
  bool holds = true;
  for (const Query& child : node.must) holds &= mark(child, is_wanted, true);
  uint32_t found = 0;
  for (const Query& child : node.should) {
    found += mark(child, is_wanted, is_asked && found < node.min_should) ? 1 : 0;
  }
  for (const Query& child : node.must_not) holds &= !mark(child, !is_wanted, true);
  return holds && found >= node.min_should;
}

void Highlighter::find(std::string_view text, std::vector<Highlight>& highlights,
                       const SearchedRow* row) {
  if (words_.empty()) return;
  analyze(text);
  row_ = row;
  is_analyzed_.assign(fields_.size(), false);
  is_marked_.assign(places_.size(), false);
  marks_.clear();
  keeps_all_ = false;
  if (!mark(query_, true, false) && row == nullptr) {
    keeps_all_ = true;
    mark(query_, true, false);
  }
  for (const auto [token, word] : marks_) {
    highlights.push_back({places_[token].begin, places_[token].end, word});
  }
  tokens_.release_if_large();
  for (AnalyzedText& field : fields_) field.release_if_large();
  places_ = std::vector<Place>();
  marks_ = std::vector<Mark>();
  is_marked_ = std::vector<bool>();
}

}  // namespace winnow
