#include "text/query/analyzed_text.hpp"

#include <functional>
#include <utility>

#include "text/analysis/analyzer.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/string_list.hpp"

namespace winnow {
namespace {

constexpr size_t kFirstSlots = 128;
constexpr size_t kKeptTokens = 1024;
constexpr size_t kKeptBytes = 32768;

}  // namespace

void AnalyzedText::assign(Analyzer& analyzer, std::string_view text) {
  clear();
  analyze_strings(analyzer, text,
                  [&](std::span<const Token> tokens) { add(tokens, &analyzer, text); });
  finish();
}

void AnalyzedText::clear() {
  length_ = 0;
  bytes_.clear();
  terms_.clear();
  slots_.clear();
  occurrences_.clear();
  positions_.clear();
}

void AnalyzedText::release_if_large() {
  if (occurrences_.capacity() <= kKeptTokens && bytes_.capacity() <= kKeptBytes) return;
  AnalyzedText empty;
  std::swap(*this, empty);
}

size_t AnalyzedText::find_slot(std::string_view term) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = std::hash<std::string_view>{}(term)&mask;
  while (slots_[slot] != 0 && term_at(slots_[slot] - 1) != term) slot = (slot + 1) & mask;
  return slot;
}

void AnalyzedText::grow_slots() {
  slots_.assign(slots_.empty() ? kFirstSlots : slots_.size() * 2, 0);
  for (uint32_t index = 0; index < term_count(); ++index) {
    slots_[find_slot(term_at(index))] = index + 1;
  }
}

void AnalyzedText::add(std::span<const Token> tokens, const Analyzer* analyzer,
                       std::string_view text) {
  analyzer_ = analyzer;
  for (const Token& token : tokens) {
    if (terms_.size() * 2 >= slots_.size()) grow_slots();
    uint32_t& slot = slots_[find_slot(token.term)];
    if (slot == 0) {
      terms_.push_back({.offset = bytes_.size(), .size = static_cast<uint32_t>(token.term.size())});
      bytes_ += token.term;
      if (token.term.size() > kMinKeptBytes && analyzer != nullptr && kept_beginning(token.term)) {
        terms_.back().source_size = token.end - token.begin;
        bytes_ += text.substr(token.begin, token.end - token.begin);
      }
      slot = term_count();
    }
    ++terms_[slot - 1].frequency;
    occurrences_.push_back({slot - 1, token.position_entry()});
    length_ += token.adds_to_length() ? 1 : 0;
  }
}

// A counting sort by term, which fills each term's positions from the last to the first.
void AnalyzedText::finish() {
  uint32_t end = 0;
  for (Term& term : terms_) {
    end += term.frequency;
    term.first_position = end;
  }
  positions_.resize(end);
  for (auto occurrence = occurrences_.rbegin(); occurrence != occurrences_.rend(); ++occurrence) {
    positions_[--terms_[occurrence->term].first_position] = occurrence->position;
  }
}

std::span<const uint32_t> AnalyzedText::positions(std::string_view term) const {
  if (terms_.empty()) return {};
  const uint32_t slot = slots_[find_slot(term)];
  return slot == 0 ? std::span<const uint32_t>{} : positions_at(slot - 1);
}

std::string AnalyzedText::whole_term_at(uint32_t index) const {
  const Term& term = terms_[index];
  if (term.source_size == 0) return std::string(term_at(index));
  return analyzer_->whole_term(term_at(index),
                               {&bytes_[term.offset + term.size], term.source_size});
}

}  // namespace winnow
