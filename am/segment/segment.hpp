// An open segment: its rows' TIDs, terms and columns, all keyed by doc id.
#pragma once

#include <memory>
#include <vector>

#include "am/segment/field_top.hpp"
#include "am/segment/summary.hpp"
#include "columnar/doc_bitmap.hpp"
#include "columnar/page_directory.hpp"

namespace winnow {

// The immutable top of a segment, in memory, which a backend may keep between statements. A field's
// part grows with the segment, so it is read only once that field is used.
struct SegmentTop {
  struct StoredField {
    Run run;
    mutable std::unique_ptr<const FieldTop> field;
  };

  // Throws IndexCorrupted unless the segment has this schema.
  static std::shared_ptr<const SegmentTop> read(PageSource& pages, PageNo root,
                                                const Schema& schema);
  ~SegmentTop();

  const FieldTop& field(FieldId id, PageSource& pages) const {
    return fields[id].field ? *fields[id].field : read_field(id, pages);
  }
  // Without its fields: see memory_of_field_tops().
  size_t memory_used() const;

  Schema schema;
  uint16_t version = 0;
  DocId doc_count = 0;
  PageDirectoryTop directory;
  std::vector<StoredField> fields;

 private:
  const FieldTop& read_field(FieldId id, PageSource& pages) const;
};

// What the fields that have been read take, in all of this process's segments. It is one sum
// because a field is read long after its segment has entered a cache.
size_t memory_of_field_tops();

// The way from TIDs back to the indexed texts of the table's rows.
class RowTexts {
 public:
  // False if the search at hand does not see the row.
  virtual bool analyze(FieldId field, Tid tid, AnalyzedText& out) const = 0;

  // See DocTexts.
  virtual bool computes_hidden_texts(FieldId field) const = 0;

 protected:
  ~RowTexts() = default;
};

// Cheap to make. What it hands out holds pages, and must not outlive it.
class Segment final : private DocTexts {
 public:
  // `deleted` is null where no doc is. A segment that is searched needs `rows`.
  Segment(std::shared_ptr<const SegmentTop> top, PageSource& pages,
          std::shared_ptr<const DocBitmap> deleted, const RowTexts* rows = nullptr)
      : top_(std::move(top)), pages_(&pages), deleted_(std::move(deleted)), rows_(rows) {}

  const Schema& schema() const { return top_->schema; }
  const FieldTraits& traits(FieldId field) const { return traits_of(schema()[field].kind); }
  const SegmentTop& top() const { return *top_; }
  const std::shared_ptr<const SegmentTop>& shared_top() const { return top_; }
  DocId doc_count() const { return top_->doc_count; }
  const DocBitmap* deleted() const { return deleted_.get(); }

  PageDirectory directory() const { return {top_->directory, *pages_}; }

  // An Integer field's values, or a Keyword field's ordinals in its dictionary.
  Column column(FieldId field) const {
    return {top_->field(field, *pages_).column.value(), *pages_};
  }

  TermField terms(FieldId field) const {
    return {top_->field(field, *pages_).terms.value(), *pages_, this, field};
  }

  // For a query whose leaves name fields by FieldId.
  FieldLookup text_fields() const {
    return [this](FieldId field) { return terms(field); };
  }

 private:
  bool analyze(FieldId field, DocId doc, AnalyzedText& out) const override;
  bool computes_hidden_texts(FieldId field) const override {
    return rows_ != nullptr && rows_->computes_hidden_texts(field);
  }

  std::shared_ptr<const SegmentTop> top_;
  PageSource* pages_;
  std::shared_ptr<const DocBitmap> deleted_;
  const RowTexts* rows_;
};

}  // namespace winnow
