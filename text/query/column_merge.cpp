#include "text/query/column_merge.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "text/query/query_algebra.hpp"

namespace winnow {
namespace {

using Word = ColumnWords::Word;

// The word that begins first, with all that overlap it in any column. Analyzers split text in
// different ways, so this is what counts as one word. It is optional if any column drops it.
Word take_overlapping(std::vector<std::span<Word>>& columns) {
  Word merged{.begin = UINT32_MAX};
  for (const std::span<Word> words : columns) {
    if (!words.empty()) merged.begin = std::min(merged.begin, words[0].begin);
  }
  std::vector<std::vector<Query>> parts(columns.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (size_t i = 0; i < columns.size(); ++i) {
      std::span<Word>& words = columns[i];
      if (words.empty() || (words[0].begin >= merged.end && words[0].begin > merged.begin))
        continue;
      merged.end = std::max(merged.end, words[0].end);
      merged.is_optional |= words[0].is_optional;
      parts[i].push_back(std::move(words[0].query));
      words = words.subspan(1);
      has_grown = true;
    }
  }
  std::vector<Query> choices;
  for (std::vector<Query>& part : parts) {
    merged.is_optional |= part.empty();
    if (!part.empty()) choices.push_back(all_of(std::move(part)));
  }
  merged.query = in_any_of_columns(std::move(choices));
  return merged;
}

}  // namespace

std::vector<Word> merge_overlapping(std::vector<std::vector<Word>>& columns) {
  std::vector<std::span<Word>> rest(columns.begin(), columns.end());
  std::vector<Word> merged;
  while (std::any_of(rest.begin(), rest.end(), [](auto words) { return !words.empty(); })) {
    merged.push_back(take_overlapping(rest));
  }
  return merged;
}

std::vector<Word> merge_in_step(std::vector<std::vector<Word>>& columns) {
  std::vector<Word> merged = std::move(columns[0]);
  for (size_t i = 0; i < merged.size() && columns.size() > 1; ++i) {
    std::vector<Query> choices;
    choices.push_back(std::move(merged[i].query));
    for (size_t column = 1; column < columns.size(); ++column) {
      choices.push_back(std::move(columns[column][i].query));
    }
    merged[i].query = in_any_of_columns(std::move(choices));
  }
  return merged;
}

}  // namespace winnow
