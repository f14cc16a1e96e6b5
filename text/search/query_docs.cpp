#include "text/search/query_docs.hpp"

#include <algorithm>

#include "columnar/doc_set_algebra.hpp"
#include "text/index/term_union.hpp"
#include "text/query/query_shape.hpp"
#include "text/search/expansion_walk.hpp"
#include "text/search/phrase_cursor.hpp"
#include "text/search/phrase_prefix.hpp"
#include "text/search/term_at_a_time.hpp"

namespace winnow {
namespace {

using enum Query::Kind;

// Opens a cursor for each term. It gives up, with any result, once the memory is spent.
DocSetPtr open_docs(const SearchContext& context, const Query& query, Approximation approximation);

// All the terms in a disjunction, however deep, go into one union.
class Disjunction {
 public:
  Disjunction(const SearchContext& context, Approximation approximation)
      : context_(context), approximation_(approximation) {}

  void add(const Query& query) {
    check_recursion();
    check_interrupts();
    if (context_.memory.is_spent()) return;
    if (query.kind == Term) {
      const TermField field = context_.fields(query.field);
      if (const auto entry = field.find(query.text)) terms_.add(field, *entry);
    } else if (is_expansion(query)) {
      const TermField field = context_.fields(query.field);
      Expansion expansion(query);
      for_each_expansion(field, expansion, [&](const TermCursor& term, uint32_t /*edits*/) {
        terms_.add(field, term.entry());
        return true;
      });
    } else if (query.kind == BestOf || is_plain_disjunction(query)) {
      for (const Query& child : query.should) add(child);
    } else if (DocSetPtr docs = open_docs(context_, query, approximation_)) {
      others_.push_back(std::move(docs));
    }
  }

  DocSetPtr finish() {
    context_.memory.take(terms_.memory_used());
    if (DocSetPtr terms = terms_.finish()) others_.push_back(std::move(terms));
    return union_of(std::move(others_));
  }

 private:
  const SearchContext& context_;
  Approximation approximation_;
  TermUnionBuilder terms_;
  std::vector<DocSetPtr> others_;
};

DocSetPtr enough_of(const SearchContext& context, const Query& query, Approximation approximation) {
  if (query.min_should == 1) return open_any(context, query.should, approximation);
  std::vector<DocSetPtr> sets;
  for (const Query& child : query.should) sets.push_back(open_docs(context, child, approximation));
  return at_least(query.min_should, std::move(sets));
}

DocSetPtr boolean_docs(const SearchContext& context, const Query& query,
                       Approximation approximation) {
  std::vector<DocSetPtr> required;
  for (const Query& child : query.must) {
    if (!required.emplace_back(open_docs(context, child, approximation))) return nullptr;
  }
  if (query.min_should > 0 && !required.emplace_back(enough_of(context, query, approximation))) {
    return nullptr;
  }
  if (DocSetPtr excluded = open_any(context, query.must_not, opposite(approximation))) {
    required.push_back(complement_of(std::move(excluded)));
  }
  return intersection_of(std::move(required));
}

DocSetPtr open_docs(const SearchContext& context, const Query& query, Approximation approximation) {
  check_recursion();
  check_interrupts();
  if (context.memory.is_spent()) return nullptr;
  switch (query.kind) {
    case Nothing:
      return nullptr;
    case Everything:
      return all_docs();
    case Term:
    case Phrase: {
      DocSetPtr docs = leaf_docs(context.fields, query, approximation);
      const size_t cursors = std::max<size_t>(query.phrase.size(), 1);
      if (docs) context.memory.take(cursors * BlockCursor::memory_for(docs->cost()));
      if (docs && query.is_prefix) context.memory.take(docs->cost() * kPhraseHitBytes);
      return docs;
    }
    case Boolean:
      return boolean_docs(context, query, approximation);
    default:
      return open_any(context, {&query, 1}, approximation);
  }
}

double term_share(TermField field, std::string_view term) {
  return static_cast<double>(field.doc_count_of(term)) / field.top().doc_count;
}

double share_with_none(std::span<const Query> queries, const FieldLookup& fields) {
  double share = 1;
  for (const Query& query : queries) share *= 1 - estimate_query_share(query, fields);
  return share;
}

}  // namespace

DocSetPtr open_any(const SearchContext& context, std::span<const Query> queries,
                   Approximation approximation) {
  Disjunction disjunction(context, approximation);
  for (const Query& query : queries) disjunction.add(query);
  return disjunction.finish();
}

DocSetPtr leaf_docs(const FieldLookup& fields, const Query& leaf, Approximation approximation) {
  const TermField field = fields(leaf.field);
  if (leaf.kind == Term) {
    const std::optional<TermEntry> entry = field.find(leaf.text);
    return entry ? field.docs(*entry) : nullptr;
  }
  const bool is_exact = field.top().detail == PostingDetail::Positions;
  if (!is_exact && approximation == Approximation::Subset) return nullptr;
  return leaf.is_prefix ? phrase_prefix_docs(field, leaf) : phrase_docs(field, leaf);
}

DocSetPtr query_docs(const SearchContext& context, const Query& query,
                     Approximation approximation) {
  const size_t before = context.memory.taken();
  if (DocSetPtr docs = open_docs(context, query, approximation); !context.memory.is_spent())
    return docs;
  context.memory.shrink_to(before);
  return term_at_a_time_docs(context, query, approximation);
}

double estimate_query_share(const Query& query, const FieldLookup& fields) {
  // Planning does not walk a dictionary. A word's relatives are taken to be about this common.
  constexpr double kExpansionShare = 0.01;
  // Words that are searched for together occur together far more often than by chance, so each but
  // the rarest is taken to keep at least this share of the docs.
  constexpr double kCompanionShare = 0.1;

  check_recursion();
  check_interrupts();
  std::vector<double> shares;
  switch (query.kind) {
    case Nothing:
      return 0;
    case Everything:
      return 1;
    case Term:
      return term_share(fields(query.field), query.text);
    case Prefix:
    case Fuzzy:
    case Regex:
      return std::max(kExpansionShare, term_share(fields(query.field), query.text));
    case BestOf:
      if (query.should.empty() || query.should[0].kind != Phrase) {
        return 1 - share_with_none(query.should, fields);
      }
      // A joined word's parts and its whole are mostly in the same docs.
      for (const Query& form : query.should) shares.push_back(estimate_query_share(form, fields));
      return std::ranges::max(shares);
    case Phrase:
      for (const PhraseTerm& word : query.phrase) {
        shares.push_back(term_share(fields(query.field), word.term));
      }
      if (query.is_prefix) shares.back() = std::max(shares.back(), kExpansionShare);
      break;
    case Boolean:
      for (const Query& child : query.must) shares.push_back(estimate_query_share(child, fields));
      shares.push_back(query.min_should > 0 ? 1 - share_with_none(query.should, fields) : 1);
      shares.push_back(share_with_none(query.must_not, fields));
      break;
  }
  std::sort(shares.begin(), shares.end());
  double share = shares[0];
  for (size_t i = 1; i < shares.size(); ++i) share *= std::max(shares[i], kCompanionShare);
  return share;
}

}  // namespace winnow
