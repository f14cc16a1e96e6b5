#include "text/search/term_scorer.hpp"

#include <algorithm>
#include <utility>

#include "text/search/kernels.hpp"

namespace winnow {

TermScorer::TermScorer(std::shared_ptr<BlockCursor> cursor, Bm25 bm25)
    : cursor_(std::move(cursor)), bm25_(bm25) {
  if (cursor_->skip_list() != nullptr) return;
  score_block();
  block_bounds_[0] = *std::max_element(scores_.begin(), scores_.begin() + cursor_->doc_count());
}

double TermScorer::bound_of(const Impacts& impacts) const {
  double bound = 0;
  const SkipEntry entry{.impacts = impacts};
  scoring_kernels().bound_blocks(bm25_, &entry, 1, &bound);
  return bound;
}

// Loads the bounds of the group that would hold `doc`, if there is one.
bool TermScorer::load_bounds(DocId doc) {
  if (bounded_group_.covers(doc)) return true;
  SkipList& skip_list = *cursor_->skip_list();
  const uint32_t index = skip_list.group_of(doc);
  if (index == skip_list.groups().size()) return false;
  skip_list.load(index, bounded_group_);
  scoring_kernels().bound_blocks(bm25_, bounded_group_.blocks.data(),
                                 bounded_group_.block_of(bounded_group_.end - 1) + 1,
                                 block_bounds_.data());
  return true;
}

double TermScorer::max_score(DocId begin, DocId end) {
  SkipList* const skip_list = cursor_->skip_list();
  if (skip_list == nullptr) return cursor_->next_doc(begin) < end ? block_bounds_[0] : 0;

  // A range that covers a whole group is too wide to gain from the bounds of single blocks.
  const std::span<const SkipEntry> groups = skip_list->groups();
  const size_t first =
      bounded_group_.covers(begin) ? bounded_group_.index : skip_list->group_of(begin);
  double bound = 0;
  if (first + 1 < groups.size() && groups[first + 1].last_doc < end) {
    for (size_t i = first; i < groups.size(); ++i) {
      bound = std::max(bound, bound_of(groups[i].impacts));
      if (groups[i].last_doc + 1 >= end) break;
    }
    return bound;
  }

  for (DocId from = begin; from < end && load_bounds(from);) {
    for (uint32_t block = bounded_group_.block_of(from); from < std::min(end, bounded_group_.end);
         ++block) {
      bound = std::max(bound, block_bounds_[block]);
      from = bounded_group_.blocks[block].last_doc + 1;
    }
  }
  return bound;
}

DocId TermScorer::bound_end(DocId doc) {
  if (cursor_->skip_list() == nullptr || !load_bounds(doc)) return kNoDoc;
  return bounded_group_.blocks[bounded_group_.block_of(doc)].last_doc + 1;
}

// The first doc from `begin` on in a block that may reach `min_score`, or one from `end` on.
DocId TermScorer::skip_weak_blocks(DocId begin, DocId end, double min_score) {
  SkipList* const skip_list = cursor_->skip_list();
  if (skip_list == nullptr) return block_bounds_[0] >= min_score ? begin : kNoDoc;

  while (begin < end) {
    if (!bounded_group_.covers(begin)) {
      const uint32_t index = skip_list->group_of(begin);
      if (index == skip_list->groups().size()) return kNoDoc;
      const SkipEntry& group = skip_list->groups()[index];
      if (bound_of(group.impacts) < min_score) {
        begin = group.last_doc + 1;
        continue;
      }
      load_bounds(begin);
    }
    for (uint32_t block = bounded_group_.block_of(begin); begin < bounded_group_.end; ++block) {
      if (block_bounds_[block] >= min_score) return begin;
      begin = bounded_group_.blocks[block].last_doc + 1;
    }
  }
  return begin;
}

void TermScorer::score_block() {
  if (scored_block_end_ == cursor_->block_end()) return;
  alignas(32) std::array<uint32_t, kBlockDocs> extra_occurrences;
  alignas(32) std::array<uint8_t, kBlockDocs> norms;
  cursor_->read_extra_occurrences(extra_occurrences);
  cursor_->read_norms(norms);
  scoring_kernels().score_block(bm25_, extra_occurrences.data(), norms.data(),
                                cursor_->docs().size(), scores_.data());
  scored_block_end_ = cursor_->block_end();
}

std::vector<TermScorer::Stretch> TermScorer::groups() {
  if (cursor_->skip_list() == nullptr) {
    return {{static_cast<float>(block_bounds_[0]), 0, cursor_->block_end()}};
  }
  std::vector<Stretch> groups;
  groups.reserve(cursor_->skip_list()->groups().size());
  for (DocId begin = 0; const SkipEntry& group : cursor_->skip_list()->groups()) {
    const DocId end = group.last_doc + 1;
    groups.push_back({static_cast<float>(bound_of(group.impacts)), std::exchange(begin, end), end});
  }
  return groups;
}

void TermScorer::add_blocks(Stretch group, std::vector<Stretch>& out) {
  if (cursor_->skip_list() == nullptr) return out.push_back(group);
  load_bounds(group.begin);
  for (DocId begin = group.begin, block = 0; begin < group.end; ++block) {
    const DocId end = bounded_group_.blocks[block].last_doc + 1;
    out.push_back({static_cast<float>(block_bounds_[block]), std::exchange(begin, end), end});
  }
}

DocId TermScorer::next_hits(DocId begin, DocId end, double min_score, Hits& hits) {
  hits.resize(0);
  if (min_score > 0) begin = skip_weak_blocks(begin, end, min_score);
  if (begin >= end) return begin;
  if (!cursor_->seek(begin)) return kNoDoc;

  const std::span<const DocId> docs = cursor_->docs();
  const uint32_t first = docs[0] >= begin ? 0 : cursor_->lower_bound(begin);
  const size_t last = cursor_->block_end() <= end ? docs.size() : cursor_->lower_bound(end);
  if (first < last) {
    score_block();
    hits.resize(last - first);
    hits.resize(scoring_kernels().select_hits(&docs[first], &scores_[first], last - first,
                                              min_score, hits.docs().data(), hits.scores().data()));
  }
  return last < docs.size() ? docs[last] : cursor_->block_end();
}

void TermScorer::add_bounds(BoundSieve& sieve, double max_score) {
  if (cursor_->has_bitmap()) {
    for (DocId from = sieve.begin() / 64 * 64; from < sieve.end();) {
      const Bytes words = cursor_->bitmap_words(from, sieve.end());
      sieve.add_bits(from, words, max_score);
      from += words.size() * 8;
    }
    return;
  }
  for (DocId from = sieve.begin(); from < sieve.end() && cursor_->seek(from);
       from = cursor_->block_end()) {
    const std::span<const DocId> docs = cursor_->docs();
    const uint32_t first = docs[0] >= from ? 0 : cursor_->lower_bound(from);
    const size_t last =
        cursor_->block_end() <= sieve.end() ? docs.size() : cursor_->lower_bound(sieve.end());
    if (cursor_->skip_list() != nullptr) load_bounds(from);
    const double bound = block_bounds_[cursor_->block_in_group()];
    sieve.add_docs(docs.subspan(first, last - first), std::min(bound, max_score));
  }
}

// Calls visit(position in `docs`, score) for each that has the term. Finding docs, reading their
// norms and scoring them are separate loops: none has an unpredictable branch, and the norms'
// cache misses overlap.
template <class Visit>
void TermScorer::score_found(std::span<const DocId> docs, Visit visit) {
  BlockCursor& cursor = *cursor_;
  std::array<DocInBlock, kBlockDocs> found;
  std::array<uint32_t, kBlockDocs> positions;
  std::array<uint32_t, kBlockDocs> extra_occurrences;
  std::array<uint8_t, kBlockDocs> norms;
  std::array<double, kBlockDocs> scores;
  for (size_t done = 0; done < docs.size();) {
    size_t size = 0;
    while (done < docs.size() && size < kBlockDocs / 2) {
      const auto [tried, count] = cursor.find_some(
          docs.subspan(done, std::min(docs.size() - done, kBlockDocs - size)), found);
      for (const auto [which, index] : std::span(found).first(count)) {
        const DocId doc = docs[done + which];
        const uint32_t posting = cursor.has_bitmap() ? cursor.rank(doc) : index;
        positions[size] = done + which;
        extra_occurrences[size] = cursor.frequency(posting) - 1;
        if (cursor.has_own_norms()) norms[size] = cursor.norm(posting, doc);
        ++size;
      }
      done += tried;
    }
    if (!cursor.has_own_norms()) {
      for (size_t i = 0; i < size; ++i) norms[i] = cursor.norm(0, docs[positions[i]]);
    }
    scoring_kernels().score_block(bm25_, extra_occurrences.data(), norms.data(), size,
                                  scores.data());
    for (size_t i = 0; i < size; ++i) visit(positions[i], scores[i]);
  }
}

void TermScorer::add_scores(std::span<const DocId> docs, double* sums) {
  score_found(docs, [sums](size_t at, double score) { sums[at] += score; });
}

void TermScorer::probe(std::span<const DocId> docs, double* scores) {
  std::fill_n(scores, docs.size(), kNoMatch);
  score_found(docs, [scores](size_t at, double score) { scores[at] = score; });
}

}  // namespace winnow
