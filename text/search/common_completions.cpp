#include "text/search/common_completions.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "text/search/expansion_walk.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxListedBytes = 4096;
constexpr size_t kMaxListedBytesOfPrefix = 32768;  // of which a query seldom has more than one

std::vector<std::string_view> terms_in(std::string_view list) {
  std::vector<std::string_view> terms;
  for (; !list.empty(); list.remove_prefix(terms.back().size() + 1)) {
    terms.push_back(list.substr(0, list.find('\0')));
  }
  return terms;
}

std::string union_of(std::string_view list, std::string_view other) {
  std::vector<std::string_view> terms;
  std::ranges::set_union(terms_in(list), terms_in(other), std::back_inserter(terms));
  std::string both;
  for (const std::string_view term : terms) both.append(term) += '\0';
  return both;
}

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
void CommonCompletions::add(TermField field, const Query& leaf) {
  Commonest here;
  std::string all;
  const size_t max_bytes = leaf.is_prefix ? kMaxListedBytesOfPrefix : kMaxListedBytes;
  if (leaf.kind != Query::Kind::Fuzzy) all_.reset();
  if (leaf.kind == Query::Kind::Prefix && leaf.text.size() <= kMinKeptBytes) {
    TermCursor terms = field.cursor();
    for (bool more = terms.seek(leaf.text); more && terms.term().starts_with(leaf.text);
         more = terms.next()) {
      check_interrupts();
      here.add(terms.term(), terms.doc_count());
    }
  } else {
    Expansion expansion(leaf);
    for_each_expansion(field, expansion, [&](const TermCursor& term, uint32_t /*edits*/) {
      here.add(term.term(), term.doc_count());
      if (all_ && (all.append(term.term()) += '\0').size() > max_bytes) all_.reset();
      return true;
    });
  }
  if (all_) all_ = all_->empty() ? std::move(all) : union_of(*all_, all);
  if (all_ && all_->size() > max_bytes) all_.reset();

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

uint64_t CommonCompletions::most_docs() const {
  uint64_t most = most_other_docs_;
  for (const auto& [term, docs] : terms_) most = std::max(most, docs);
  return most;
}

std::optional<std::vector<std::string_view>> CommonCompletions::all_terms() const {
  return all_ ? std::optional(terms_in(*all_)) : std::nullopt;
}

}  // namespace winnow
