// One field's inverted index within a segment: its dictionary, postings, norms and NULLs.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "columnar/doc_set.hpp"
#include "text/index/dictionary.hpp"
#include "text/index/paged_array.hpp"

namespace winnow {

// The values are stored.
enum class PostingDetail : uint8_t { Docs = 0, Frequencies = 1, Positions = 2 };

struct TermFieldTop {
  void write(ByteWriter& out) const;
  static TermFieldTop read(ByteReader& in, PostingDetail detail, DocId doc_count);

  PostingDetail detail = PostingDetail::Docs;
  DocId doc_count = 0;
  DictionaryTop dictionary;
  TermEntry nulls;               // a list of docs only
  bool is_first_format = false;  // of its lists, as its segment's version tells

  // With frequencies:
  PagedArray norms;
  uint64_t docs_with_tokens = 0;
  uint64_t tokens = 0;
};

class AnalyzedText;

// The way from a segment's docs back to the texts of their rows.
class DocTexts {
 public:
  // False if the search at hand does not see the doc.
  virtual bool analyze(uint16_t field, DocId doc, AnalyzedText& out) const = 0;

  // Whether analyze() runs users' code on rows that may be hidden from the searcher.
  virtual bool computes_hidden_texts(uint16_t field) const = 0;

 protected:
  ~DocTexts() = default;
};

// A cheap handle.
class TermField {
 public:
  TermField(const TermFieldTop& top, PageSource& pages, const DocTexts* texts = nullptr,
            uint16_t field = 0)
      : top_(&top), pages_(&pages), texts_(texts), field_(field) {}

  const TermFieldTop& top() const { return *top_; }
  PageSource& pages() const { return *pages_; }

  uint32_t term_count() const { return top_->dictionary.term_count; }
  TermCursor cursor() const { return {top_->dictionary, *pages_}; }
  std::optional<TermEntry> find(std::string_view term) const;
  uint32_t doc_count_of(std::string_view term) const;

  // A byte a doc, in a field with frequencies.
  PagedArrayReader norms() const { return {*pages_, top_->norms, top_->doc_count, kPageBytes}; }

  // The docs with this term, deleted ones included.
  DocSetPtr docs(const TermEntry& entry) const;

  // Null where there are none.
  DocSetPtr null_docs() const;

  // See DocTexts.
  bool analyze_row(DocId doc, AnalyzedText& out) const {
    return texts_ != nullptr && texts_->analyze(field_, doc, out);
  }
  bool computes_hidden_texts() const {
    return texts_ != nullptr && texts_->computes_hidden_texts(field_);
  }

 private:
  const TermFieldTop* top_;
  PageSource* pages_;
  const DocTexts* texts_;
  uint16_t field_;
};

// A segment's field for a query leaf's field number.
using FieldLookup = std::function<TermField(uint16_t)>;

}  // namespace winnow
