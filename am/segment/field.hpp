// What a kind of field provides. To add one, define its FieldMethods in a file of fields/, and give
// it a number and a row in schema.hpp.
#pragma once

#include <memory>
#include <span>

#include "am/segment/doc_map.hpp"
#include "am/segment/row.hpp"
#include "am/segment/segment_writer.hpp"

namespace winnow {

// One field of the rows so far.
class FieldBuilder {
 public:
  virtual ~FieldBuilder() = default;

  // Takes the row's next value.
  virtual void add(RowReader& row) = 0;

  virtual size_t memory_used() const = 0;
  // What write() takes on top of that.
  virtual size_t memory_to_write() const { return 0; }

  // Doc i is the row `rows[i]`. Call it once.
  virtual void write(std::span<const uint32_t> rows, SegmentStreams& streams, TopBytes& top) = 0;
};

// One field of a merge's inputs.
struct FieldMerge {
  FieldSpec spec() const { return inputs[0]->schema()[field]; }
  DocId doc_count() const { return static_cast<DocId>(map.sources.size()); }

  std::span<const Segment* const> inputs;
  const DocMap& map;
  FieldId field;
};

// A builder and a merge put the field's data in the streams, and in `top` what read() takes.
// The sections that read() leaves are skipped.
struct FieldMethods {
  std::unique_ptr<FieldTop> (*read)(ByteReader& in, FieldSpec spec, DocId doc_count);
  std::unique_ptr<FieldBuilder> (*build)(FieldSpec spec);
  void (*merge)(const FieldMerge& from, SegmentStreams& streams, TopBytes& top);
};

inline const FieldMethods& methods_of(FieldSpec field) { return *traits_of(field.kind).methods; }

}  // namespace winnow
