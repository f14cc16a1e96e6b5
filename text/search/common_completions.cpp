#include "text/search/common_completions.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "text/search/expansion_walk.hpp"

namespace winnow {
namespace {

// Keeps the commonest of the terms that it is given.
struct Commonest {
  void add(std::string_view term, uint64_t docs) {
    if (docs <= most_other_docs) return;
    heap.emplace_back(docs, term);
    std::ranges::push_heap(heap, std::greater());
    if (heap.size() <= CommonCompletions::kTerms) return;
    std::ranges::pop_heap(heap, std::greater());
    most_other_docs = heap.back().first;
    heap.pop_back();
  }

  std::vector<std::pair<uint64_t, std::string>> heap;
  uint64_t most_other_docs = 0;
};

}  // namespace

// A term that one side does not list counts as that side's commonest other term.
void CommonCompletions::add(TermField field, std::string_view prefix) {
  Commonest here;
  Expansion expansion({.kind = Query::Kind::Prefix, .text = std::string(prefix)});
  for_each_expansion(field, expansion, [&](const TermCursor& term, uint32_t /*edits*/) {
    here.add(term.term(), term.doc_count());
    return true;
  });

  Commonest both{.most_other_docs = most_other_docs_ + here.most_other_docs};
  for (const auto& [docs, term] : here.heap) {
    both.add(term, docs + most_docs(term));
    terms_.erase(term);
  }
  for (const auto& [term, docs] : terms_) both.add(term, docs + here.most_other_docs);
  terms_.clear();
  for (auto& [docs, term] : both.heap) terms_.emplace(std::move(term), docs);
  most_other_docs_ = both.most_other_docs;
}

}  // namespace winnow
