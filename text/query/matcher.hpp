// Whether one row matches a query: the meaning that every index scan must reproduce.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "text/query/analyzed_text.hpp"
#include "text/query/expansion.hpp"
#include "text/query/query.hpp"
#include "text/query/search_memory.hpp"

namespace winnow {

// Keeps the query's automata from row to row, as memory allows. It accounts for the query's own
// memory too. The query must outlive it.
class Matcher {
 public:
  explicit Matcher(const Query& query);

  // `fields` is indexed by the leaves' field.
  bool matches(std::span<const AnalyzedText> fields) { return matches(query_, fields); }

  // The same for any subtree of the query.
  bool matches(const Query& node, std::span<const AnalyzedText> fields);

  // The automaton of one of the query's Prefix, Fuzzy or Regex leaves.
  std::shared_ptr<Expansion> expansion(const Query& leaf);

 private:
  bool matches_boolean(const Query& node, std::span<const AnalyzedText> fields);
  bool matches_expansion(const Query& leaf, const AnalyzedText& text);

  const Query& query_;
  QueryMemory query_memory_;
  std::unordered_map<const Query*, std::shared_ptr<Expansion>> expansions_;
  SpareMemory expansion_memory_;
};

inline bool matches(const Query& query, std::span<const AnalyzedText> fields) {
  return Matcher(query).matches(fields);
}

// Calls `visit` with a Phrase leaf's last term and the positions of each of its terms, if the value
// has them all. For a phrase that ends in a prefix, it does so for each completion.
using PhraseVisitor =
    std::function<void(std::string_view, std::span<const std::span<const uint32_t>>)>;
void for_each_reading(const Query& leaf, const AnalyzedText& text, const PhraseVisitor& visit);

}  // namespace winnow
