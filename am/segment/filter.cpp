#include "am/segment/filter.hpp"

#include <algorithm>

#include "am/segment/key_set.hpp"
#include "columnar/doc_set_algebra.hpp"
#include "text/index/term_union.hpp"
#include "text/query/query_size.hpp"
#include "text/search/query_docs.hpp"
#include "text/search/settled_docs.hpp"

namespace winnow {
namespace {

using enum Filter::Kind;

// Past this many terms, a Keyword field's column is read instead of their postings.
constexpr size_t kMaxKeywordLists = 16;

// A set, and something that must last as long as it does.
template <class Owned>
class DocsWith : public DocSet {
 public:
  DocsWith(DocSetPtr docs, Owned owned) : owned_(std::move(owned)), docs_(std::move(docs)) {}

  void restrict(Window& window) override { docs_->restrict(window); }
  bool contains(DocId doc) override { return docs_->contains(doc); }
  void mark_members(std::span<const DocId> docs, bool* flags) override {
    docs_->mark_members(docs, flags);
  }
  bool is_sparse() const override { return docs_->is_sparse(); }
  DocId list(DocId begin, DocId end, DocList& out) override { return docs_->list(begin, end, out); }
  DocId next_candidate(DocId from) override { return docs_->next_candidate(from); }
  uint64_t cost() const override { return docs_->cost(); }

 protected:
  const Owned& owned() const { return owned_; }

 private:
  Owned owned_;
  DocSetPtr docs_;
};

// The docs with one of several keywords. A listed doc is looked up once in the column, and not in
// each keyword's postings.
class KeywordDocs final : public DocsWith<std::vector<IntegerRange>> {
 public:
  KeywordDocs(DocSetPtr postings, Column column, std::vector<IntegerRange> ids)
      : DocsWith(std::move(postings), std::move(ids)), column_(std::move(column)) {}

  void mark_members(std::span<const DocId> docs, bool* flags) override {
    column_.mark_in_ranges(docs, owned(), flags);
  }

 private:
  Column column_;
};

// The ids of the terms that a HasTerm, HasPrefix, TermRange or TermsWhere selects.
std::vector<IntegerRange> select_terms(TermField field, const Filter& filter) {
  std::vector<IntegerRange> ids;
  TermCursor terms = field.cursor();
  const auto take = [&] {
    const auto id = static_cast<int64_t>(terms.id());
    if (!ids.empty() && ids.back().high + 1 == id) {
      ids.back().high = id;
    } else {
      check_stored(ids.empty() || ids.back().high < id, "a dictionary's terms are out of order");
      ids.push_back({id, id});
    }
  };
  const auto first_id_from = [&](std::string_view term) -> int64_t {
    return terms.seek(term) ? static_cast<uint32_t>(terms.id()) : field.term_count();
  };

  if (filter.kind == HasTerm) {
    for (const std::string& term : filter.terms) {
      check_interrupts();
      if (terms.seek(term) && terms.term() == term) take();
    }
  } else if (filter.kind == HasPrefix) {
    for (const std::string& prefix : filter.terms) {
      check_interrupts();
      for (bool more = terms.seek(prefix); more && terms.term().starts_with(prefix);
           more = terms.next()) {
        take();
      }
    }
  } else if (filter.kind == TermRange) {
    const int64_t begin = first_id_from(filter.terms[0]);
    const int64_t end =
        filter.terms.size() > 1 ? first_id_from(filter.terms[1]) : field.term_count();
    if (begin < end) ids.push_back({begin, end - 1});
  } else {
    while (terms.next()) {
      check_interrupts();
      if (filter.accepts(terms.term())) take();
    }
  }
  return ids;
}

size_t count_ids(std::span<const IntegerRange> ids) {
  size_t count = 0;
  for (const IntegerRange range : ids) count += range.high - range.low + 1;
  return count;
}

template <class Visit>
void for_each_term(TermField field, std::span<const IntegerRange> ids, Visit visit) {
  TermCursor terms = field.cursor();
  for (const IntegerRange range : ids) {
    for (int64_t id = range.low; id <= range.high; ++id) {
      terms.seek(static_cast<TermId>(id));
      visit(terms);
    }
  }
}

DocSetPtr term_docs(const Segment& segment, const Filter& filter) {
  const TermField field = segment.terms(filter.field);
  std::vector<IntegerRange> ids = select_terms(field, filter);
  if (segment.traits(filter.field).has_ordinals() && count_ids(ids) > kMaxKeywordLists) {
    DocSetPtr docs = docs_in_ranges(segment.column(filter.field), ids);
    check_stored(docs != nullptr, "a keyword column lacks a term of its dictionary");
    return std::make_unique<DocsWith<std::vector<IntegerRange>>>(std::move(docs), std::move(ids));
  }
  TermUnionBuilder docs;
  for_each_term(field, ids, [&](const TermCursor& term) { docs.add(field, term.entry()); });
  if (!segment.traits(filter.field).has_ordinals() || count_ids(ids) < 2) return docs.finish();
  return std::make_unique<KeywordDocs>(docs.finish(), segment.column(filter.field), std::move(ids));
}

DocSetPtr filter_docs(const Segment& segment, const Filter& filter, Approximation approximation,
                      SpareMemory& memory) {
  check_recursion();
  check_interrupts();
  std::vector<DocSetPtr> sets;
  switch (filter.kind) {
    case All:
      return all_docs();
    case None:
      return nullptr;
    case And:
      for (const Filter& child : filter.children) {
        if (!sets.emplace_back(filter_docs(segment, child, approximation, memory))) return nullptr;
      }
      return intersection_of(std::move(sets));
    case Or:
      for (const Filter& child : filter.children)
        sets.push_back(filter_docs(segment, child, approximation, memory));
      return union_of(std::move(sets));
    case Not:
      return complement_of(
          filter_docs(segment, filter.children[0], opposite(approximation), memory));
    case IsNull:
      return segment.traits(filter.field).has_integers() ? null_docs(segment.column(filter.field))
                                                         : segment.terms(filter.field).null_docs();
    case InRanges:
      return docs_in_ranges(segment.column(filter.field), filter.ranges);
    case HasKey:
      return filter.keys->docs(segment, filter.field);
    case Matches: {
      const SearchContext context = {segment.text_fields(), segment.doc_count(), memory};
      return filter.reads_rows && !is_exact(*filter.query, segment.schema())
                 ? docs_settled_by_rows(context, *filter.query)
                 : query_docs(context, *filter.query, approximation);
    }
    default:
      return term_docs(segment, filter);
  }
}

double estimate_term_docs(const Segment& segment, const Filter& filter) {
  // A caller's test of every term is too slow for a guess. This is PostgreSQL's own for a range.
  constexpr double kUnknownShare = 1.0 / 3;
  constexpr size_t kMaxTermsCounted = 64;
  if (filter.kind == TermsWhere) return kUnknownShare * segment.doc_count();

  const TermField field = segment.terms(filter.field);
  const std::vector<IntegerRange> ids = select_terms(field, filter);
  if (const size_t count = count_ids(ids); count > kMaxTermsCounted) {
    return static_cast<double>(count) / field.term_count() * segment.doc_count();
  }
  double docs = 0;
  for_each_term(field, ids, [&](const TermCursor& term) { docs += term.doc_count(); });
  return docs;
}

}  // namespace

Filter matches_query(Query query) {
  struct Held {
    QueryMemory memory;
    Query query;
  };
  auto held = std::make_shared<Held>(Held{QueryMemory(bytes_to_hold(query)), std::move(query)});
  return {.kind = Matches, .query = {held, &held->query}};
}

double estimate_share(const Segment& segment, const Filter& filter) {
  check_recursion();
  const double doc_count = segment.doc_count();
  double share = 1;
  switch (filter.kind) {
    case All:
      return 1;
    case None:
      return 0;
    case And:
      for (const Filter& child : filter.children) share *= estimate_share(segment, child);
      return share;
    case Or:
      for (const Filter& child : filter.children) share *= 1 - estimate_share(segment, child);
      return 1 - share;
    case Not:
      return 1 - estimate_share(segment, filter.children[0]);
    case IsNull:
      return (segment.traits(filter.field).has_integers()
                  ? segment.column(filter.field).top().null_count
                  : segment.terms(filter.field).top().nulls.doc_count) /
             doc_count;
    case InRanges:
      return estimate_in_ranges(segment.column(filter.field).top(), filter.ranges) / doc_count;
    case HasKey:
      return filter.keys->estimate_share(segment, filter.field);
    case Matches:
      return estimate_query_share(*filter.query, segment.text_fields());
    default:
      return std::min(1.0, estimate_term_docs(segment, filter) / doc_count);
  }
}

bool is_exact(const Query& query, const Schema& schema) {
  check_recursion();
  if (query.kind == Query::Kind::Phrase) return schema[query.field].positions;
  const auto all_exact = [&](const std::vector<Query>& children) {
    return std::all_of(children.begin(), children.end(),
                       [&](const Query& child) { return is_exact(child, schema); });
  };
  return all_exact(query.must) && all_exact(query.should) && all_exact(query.must_not);
}

bool is_exact(const Filter& filter, const Schema& schema) {
  check_recursion();
  if (filter.kind == Matches) return filter.reads_rows || is_exact(*filter.query, schema);
  return std::all_of(filter.children.begin(), filter.children.end(),
                     [&](const Filter& child) { return is_exact(child, schema); });
}

void settle_by_rows(Filter& filter) {
  check_recursion();
  filter.reads_rows = true;
  for (Filter& child : filter.children) settle_by_rows(child);
}

DocSetPtr matching_docs(const Segment& segment, std::span<const Filter* const> filters) {
  SpareMemory memory;
  std::vector<DocSetPtr> sets;
  for (const Filter* filter : filters) {
    if (!sets.emplace_back(filter_docs(segment, *filter, Approximation::Superset, memory)))
      return nullptr;
  }
  if (segment.deleted() != nullptr) sets.push_back(docs_not_in(*segment.deleted()));
  DocSetPtr docs = intersection_of(std::move(sets));
  if (!docs || memory.is_small()) return docs;
  return std::make_unique<DocsWith<SpareMemory>>(std::move(docs), std::move(memory));
}

DocSetPtr matching_docs(const Segment& segment, const Filter& filter) {
  return matching_docs(segment, std::array{&filter});
}

std::optional<uint64_t> stored_count(const Segment& segment, const Filter& filter) {
  if (segment.deleted() != nullptr) return std::nullopt;
  if (filter.kind == All) return segment.doc_count();
  if (filter.kind == And && filter.children.size() == 1)
    return stored_count(segment, filter.children[0]);
  if (filter.kind == HasTerm && filter.terms.size() == 1)
    return segment.terms(filter.field).doc_count_of(filter.terms[0]);
  if (filter.kind == Matches && filter.query->kind == Query::Kind::Term) {
    return segment.terms(filter.query->field).doc_count_of(filter.query->text);
  }
  return std::nullopt;
}

uint64_t count_matching_docs(const Segment& segment, const Filter& filter) {
  if (const std::optional<uint64_t> count = stored_count(segment, filter)) return *count;
  const DocSetPtr docs = matching_docs(segment, filter);
  return docs ? docs->count(segment.doc_count()) : 0;
}

double estimate_matching_docs(const Segment& segment, const Filter& filter) {
  const DocId deleted = segment.deleted() != nullptr ? segment.deleted()->cardinality() : 0;
  return estimate_share(segment, filter) * (segment.doc_count() - deleted);
}

}  // namespace winnow
