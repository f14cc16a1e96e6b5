// Whether a row matches, where one field is any number of strings.
//
// One text has positions for only so many (string_list.hpp). No leaf reaches from one string into
// the next, so they are taken a batch at a time, and a leaf holds if it does in any batch.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "text/analysis/string_list.hpp"
#include "text/query/matcher.hpp"

namespace winnow {

class ListMatcher {
 public:
  // `matcher` is the query's. The other fields must have been analysed.
  ListMatcher(const Query& query, Matcher& matcher, Analyzer& analyzer,
              std::span<AnalyzedText> fields, size_t field)
      : query_(query), matcher_(matcher), analyzer_(analyzer), fields_(fields), field_(field) {}

  void add(std::string_view string, std::string_view scope);
  bool finish();

 private:
  void end_batch();
  void note_leaves(const Query& node, Query& outcome);

  const Query& query_;
  Matcher& matcher_;
  Analyzer& analyzer_;
  std::span<AnalyzedText> fields_;
  size_t field_;
  StringListWriter batch_;
  size_t batch_bytes_ = 0;
  std::optional<Query> outcome_;  // the query, with Everything or Nothing for each leaf
};

}  // namespace winnow
