#include "text/query/query_size.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"
#include "text/analysis/token.hpp"
#include "text/query/query_shape.hpp"

namespace winnow {
namespace {

constexpr size_t kHeldPartBytes = 224;   // a node and its weight
constexpr size_t kHeldQueryBytes = 768;  // the least that it takes to run one

size_t terms_of_expansion(const Query& leaf) {
  if (is_stop_term(leaf.text)) return 1;  // it comes with another, which counts for both
  const size_t reach = std::max<size_t>(leaf.distance, 2) - 1;
  return 64 * reach * reach;
}

size_t bytes_of(const Query& query, size_t part_bytes, bool expands) {
  check_recursion();
  const size_t parts =
      expands && (is_expansion(query) || is_phrase_prefix(query)) ? terms_of_expansion(query) : 1;
  size_t bytes = parts * part_bytes + query.text.size();
  for (const PhraseTerm& word : query.phrase) bytes += part_bytes + word.term.size();
  for (const std::vector<Query>* children : {&query.must, &query.should, &query.must_not}) {
    for (const Query& child : *children) bytes += bytes_of(child, part_bytes, expands);
  }
  return bytes;
}

}  // namespace

size_t bytes_to_build(const Expression& expression) {
  check_recursion();
  size_t bytes = kPartBytes + expression.text.size();
  for (const Expression& child : expression.children) bytes += bytes_to_build(child);
  return bytes;
}

size_t bytes_to_build(const Query& query) { return bytes_of(query, kPartBytes, true); }

size_t bytes_to_hold(const Query& query) {
  return kHeldQueryBytes + bytes_of(query, kHeldPartBytes, false);
}

}  // namespace winnow
