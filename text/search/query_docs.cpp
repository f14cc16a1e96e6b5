#include "text/search/query_docs.hpp"

#include <algorithm>

#include "columnar/doc_set_algebra.hpp"
#include "text/index/term_union.hpp"
#include "text/search/expansion_walk.hpp"
#include "text/search/phrase_cursor.hpp"
#include "text/search/query_shape.hpp"

namespace winnow {
namespace {

using enum Query::Kind;

// All the terms in a disjunction, however deep, go into one union.
class Disjunction {
 public:
  Disjunction(const FieldLookup& fields, Leaning leaning) : fields_(fields), leaning_(leaning) {}

  void add(const Query& query) {
    check_recursion();
    check_interrupts();
    if (query.kind == Term) {
      const TermField field = fields_(query.field);
      if (const auto entry = field.find(query.text)) terms_.add(field, *entry);
    } else if (is_expansion(query)) {
      const TermField field = fields_(query.field);
      Expansion expansion(query);
      for_each_expansion(field, expansion, [&](const TermCursor& term, uint32_t /*edits*/) {
        terms_.add(field, term.entry());
      });
    } else if (query.kind == BestOf || is_plain_disjunction(query)) {
      for (const Query& child : query.should) add(child);
    } else if (DocSetPtr docs = query_docs(query, fields_, leaning_)) {
      others_.push_back(std::move(docs));
    }
  }

  DocSetPtr finish() {
    if (DocSetPtr terms = terms_.finish()) others_.push_back(std::move(terms));
    return union_of(std::move(others_));
  }

 private:
  const FieldLookup& fields_;
  Leaning leaning_;
  TermUnionBuilder terms_;
  std::vector<DocSetPtr> others_;
};

DocSetPtr enough_of(const Query& query, const FieldLookup& fields, Leaning leaning) {
  if (query.min_should == 1) return docs_matching_any(query.should, fields, leaning);
  std::vector<DocSetPtr> sets;
  for (const Query& child : query.should) sets.push_back(query_docs(child, fields, leaning));
  return at_least(query.min_should, std::move(sets));
}

DocSetPtr boolean_docs(const Query& query, const FieldLookup& fields, Leaning leaning) {
  std::vector<DocSetPtr> required;
  for (const Query& child : query.must) {
    if (!required.emplace_back(query_docs(child, fields, leaning))) return nullptr;
  }
  if (query.min_should > 0 && !required.emplace_back(enough_of(query, fields, leaning))) {
    return nullptr;
  }
  if (DocSetPtr excluded = docs_matching_any(query.must_not, fields, opposite(leaning))) {
    required.push_back(complement_of(std::move(excluded)));
  }
  return intersection_of(std::move(required));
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

DocSetPtr docs_matching_any(std::span<const Query> queries, const FieldLookup& fields,
                            Leaning leaning) {
  Disjunction disjunction(fields, leaning);
  for (const Query& query : queries) disjunction.add(query);
  return disjunction.finish();
}

DocSetPtr query_docs(const Query& query, const FieldLookup& fields, Leaning leaning) {
  check_recursion();
  check_interrupts();
  switch (query.kind) {
    case Nothing:
      return nullptr;
    case Everything:
      return all_docs();
    case Term: {
      const TermField field = fields(query.field);
      const std::optional<TermEntry> entry = field.find(query.text);
      return entry ? field.docs(*entry) : nullptr;
    }
    case Phrase: {
      const TermField field = fields(query.field);
      const bool is_exact = field.top().detail == PostingDetail::Positions;
      return is_exact || leaning == Leaning::TooMany ? phrase_docs(field, query) : nullptr;
    }
    case Boolean:
      return boolean_docs(query, fields, leaning);
    default:
      return docs_matching_any({&query, 1}, fields, leaning);
  }
}

double estimate_query_share(const Query& query, const FieldLookup& fields) {
  // Planning does not walk a dictionary. A word's relatives are taken to be about this common.
  constexpr double kExpansionShare = 0.01;
  // Words that are searched for together occur together far more often than by chance, so each but
  // the rarest is taken to keep at least this share of the docs.
  constexpr double kCompanionShare = 0.1;

  check_recursion();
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
      return 1 - share_with_none(query.should, fields);
    case Phrase:
      for (const PhraseTerm& word : query.phrase) {
        shares.push_back(term_share(fields(query.field), word.term));
      }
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
