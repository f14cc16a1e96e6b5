#include "text/search/settled_docs.hpp"

#include <set>
#include <utility>
#include <vector>

#include "text/query/matcher.hpp"
#include "text/query/query_shape.hpp"

namespace winnow {
namespace {

using Kind = Query::Kind;

void add_fields(const Query& query, std::set<uint16_t>& fields) {
  check_recursion();
  for (const std::vector<Query>* children : {&query.must, &query.should, &query.must_not}) {
    for (const Query& child : *children) add_fields(child, fields);
  }
  if (is_expansion(query) || query.kind == Kind::Term || query.kind == Kind::Phrase)
    fields.insert(query.field);
}

class SettledDocs final : public DocSet {
 public:
  SettledDocs(const SearchContext& context, const Query& query, DocSetPtr possible)
      : lookup_(context.fields),
        doc_count_(context.doc_count),
        possible_(std::move(possible)),
        certain_(query_docs(context, query, Approximation::Subset)),
        matcher_(query) {
    add_fields(query, fields_);
    row_.resize(*fields_.rbegin() + 1);
  }

  void restrict(Window& window) override {
    possible_->restrict(window);
    window.for_each([&](DocId doc) {
      if (!settle(doc)) window.reset(doc);
    });
  }

  bool contains(DocId doc) override { return possible_->contains(doc) && settle(doc); }
  DocId next_candidate(DocId from) override { return possible_->next_candidate(from); }

  // An intersection then asks it last.
  uint64_t cost() const override { return doc_count_ + possible_->cost(); }

 private:
  bool settle(DocId doc) {
    if (certain_ && certain_->contains(doc)) return true;
    check_interrupts();
    for (const uint16_t field : fields_) {
      if (!lookup_(field).analyze_row(doc, row_[field])) row_[field].clear();
    }
    return matcher_.matches(row_);
  }

  FieldLookup lookup_;
  DocId doc_count_;
  DocSetPtr possible_;
  DocSetPtr certain_;
  Matcher matcher_;
  std::set<uint16_t> fields_;
  std::vector<AnalyzedText> row_;
};

}  // namespace

DocSetPtr docs_settled_by_rows(const SearchContext& context, const Query& query) {
  DocSetPtr possible = query_docs(context, query, Approximation::Superset);
  return possible ? std::make_unique<SettledDocs>(context, query, std::move(possible)) : nullptr;
}

}  // namespace winnow
