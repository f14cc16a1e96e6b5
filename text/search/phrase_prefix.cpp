#include "text/search/phrase_prefix.hpp"

#include <algorithm>

#include "text/search/expansion_walk.hpp"
#include "text/search/phrase_cursor.hpp"

namespace winnow {
namespace {

struct Hit {
  DocId doc;
  double score;
};

// Ascending, with the best score of each doc.
class HitList {
 public:
  explicit HitList(std::vector<Hit> hits) : hits_(std::move(hits)) {
    std::ranges::sort(
        hits_, [](Hit a, Hit b) { return a.doc != b.doc ? a.doc < b.doc : a.score > b.score; });
    const auto same_doc = [](Hit a, Hit b) { return a.doc == b.doc; };
    hits_.erase(std::unique(hits_.begin(), hits_.end(), same_doc), hits_.end());
    hits_.shrink_to_fit();
  }

  std::span<const Hit> from(DocId doc) const {
    return {std::ranges::lower_bound(hits_, doc, {}, &Hit::doc), hits_.end()};
  }

  DocId next_doc(DocId doc) const {
    const std::span<const Hit> rest = from(doc);
    return rest.empty() ? kNoDoc : rest[0].doc;
  }

 private:
  std::vector<Hit> hits_;
};

class ListedDocs final : public DocSet {
 public:
  explicit ListedDocs(std::vector<Hit> hits) : list_(std::move(hits)) {}

  void restrict(Window& window) override {
    Window listed;
    listed.clear(window.start);
    for (const Hit& hit : list_.from(window.start)) {
      if (window_start(hit.doc) != window.start) break;
      listed.set(hit.doc);
    }
    window.intersect(listed);
  }
  bool contains(DocId doc) override { return list_.next_doc(doc) == doc; }
  DocId next_candidate(DocId from) override { return list_.next_doc(from); }
  uint64_t cost() const override { return list_.from(0).size(); }

 private:
  HitList list_;
};

class ListedScorer final : public Scorer {
 public:
  explicit ListedScorer(std::vector<Hit> hits)
      : list_(std::move(hits)), bound_(std::ranges::max(list_.from(0), {}, &Hit::score).score) {}

  uint64_t cost() const override { return list_.from(0).size(); }
  double max_score(DocId /*begin*/, DocId /*end*/) override { return bound_; }

  DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) override {
    hits.resize(0);
    for (const Hit& hit : list_.from(begin)) {
      if (hit.doc >= end || hits.size() == kBlockDocs) return hit.doc;
      if (hit.score >= min_score) hits.push_back(hit.doc, hit.score);
    }
    return kNoDoc;
  }

  void probe(std::span<const DocId> docs, double* scores) override {
    for (const DocId doc : docs) {
      const std::span<const Hit> rest = list_.from(doc);
      *scores++ = !rest.empty() && rest[0].doc == doc ? rest[0].score : kNoMatch;
    }
  }

 private:
  HitList list_;
  double bound_;
};

// Calls visit(completion, cursor, doc) for each doc that has a completion and the other words.
template <class Visit>
void for_each_candidate(TermField field, const Query& phrase, Visit visit) {
  std::optional<PhraseCursor> cursor = PhraseCursor::open(field, phrase);
  if (!cursor) return;
  BlockCursor& rarest = *cursor->terms()[0];
  Expansion completions(phrase);
  for_each_expansion(field, completions, [&](const TermCursor& term, uint32_t /*edits*/) {
    const auto last = std::make_shared<BlockCursor>(field, term.entry());
    cursor->complete_with(last);
    for (DocId doc = last->next_doc(0); doc != kNoDoc;) {
      check_interrupts();
      const DocId other = rarest.next_doc(doc);
      if (other == kNoDoc) break;
      if (other == doc && cursor->find(doc) > 0) visit(term.term(), *cursor, doc);
      doc = last->next_doc(std::max(other, doc + 1));
    }
    return true;
  });
}

}  // namespace

DocSetPtr phrase_prefix_docs(TermField field, const Query& phrase) {
  const bool has_positions = field.top().detail == PostingDetail::Positions;
  std::vector<Hit> hits;
  for_each_candidate(field, phrase, [&](std::string_view /*term*/, PhraseCursor& at, DocId doc) {
    if (!has_positions || at.matches()) hits.push_back({doc, 0});
  });
  return hits.empty() ? nullptr : std::make_unique<ListedDocs>(std::move(hits));
}

ScorerPtr phrase_prefix_scorer(TermField field, const WeightedQuery& query,
                               const WeightedQuery::Node& phrase) {
  if (field.top().detail != PostingDetail::Positions) {
    throw Error(Error::Kind::Internal, "a phrase cannot be ranked without positions");
  }
  std::vector<Hit> hits;
  std::string weighed;
  Bm25 bm25{};
  for_each_candidate(field, *phrase.query, [&](std::string_view term, PhraseCursor& at, DocId doc) {
    const uint32_t frequency = at.frequency();
    if (frequency == 0) return;
    if (term != weighed) bm25 = query.bm25(phrase, weighed.assign(term), 0);
    hits.push_back({doc, bm25.score(frequency, at.norm(doc))});
  });
  return hits.empty() ? nullptr : std::make_unique<ListedScorer>(std::move(hits));
}

}  // namespace winnow
