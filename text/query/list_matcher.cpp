#include "text/query/list_matcher.hpp"

#include <utility>

#include "columnar/interrupts.hpp"

namespace winnow {
namespace {

// This leaves each string its gap, and each byte more positions than any analyzer gives it.
constexpr size_t kBatchBytes = size_t{4} << 20;
constexpr size_t kBytesOfString = 64;
static_assert(kBatchBytes / kBytesOfString <= kMaxStrings / 2);

}  // namespace

void ListMatcher::add(std::string_view string, std::string_view scope) {
  const size_t bytes = kBytesOfString + scope.size() + string.size();
  if (batch_bytes_ > 0 && batch_bytes_ + bytes > kBatchBytes) end_batch();
  batch_.add(string, scope);
  batch_bytes_ += bytes;
}

bool ListMatcher::finish() {
  if (outcome_) {
    end_batch();
  } else {
    fields_[field_].assign(analyzer_, batch_.finish());
  }
  return matcher_.matches(outcome_ ? *outcome_ : query_, fields_);
}

void ListMatcher::end_batch() {
  fields_[field_].assign(analyzer_, std::exchange(batch_, {}).finish());
  batch_bytes_ = 0;
  note_leaves(query_, outcome_ ? *outcome_ : outcome_.emplace());
}

void ListMatcher::note_leaves(const Query& node, Query& outcome) {
  using enum Query::Kind;
  check_recursion();
  if (node.kind != Boolean && node.kind != BestOf) {
    if (outcome.kind == Nothing && matcher_.matches(node, fields_)) outcome.kind = Everything;
    return;
  }
  outcome.kind = node.kind;
  outcome.min_should = node.min_should;
  for (const auto members : {&Query::must, &Query::should, &Query::must_not}) {
    (outcome.*members).resize((node.*members).size());
    for (size_t i = 0; i < (node.*members).size(); ++i) {
      note_leaves((node.*members)[i], (outcome.*members)[i]);
    }
  }
}

}  // namespace winnow
