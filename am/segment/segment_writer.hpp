// Writes a segment's top and its root page, for a build or a merge.
#pragma once

#include "am/segment/schema.hpp"
#include "columnar/page_directory.hpp"
#include "text/index/posting_writer.hpp"

namespace winnow {

class SegmentWriter {
 public:
  explicit SegmentWriter(PageSink& sink) : streams_(sink) {}

  // For the page directory and the fields' data.
  SegmentStreams& streams() { return streams_; }

  // In the order of the schema.
  void add_field(FieldSpec spec, Bytes top);

  // Returns the root page.
  PageNo finish(const PageDirectoryTop& directory);

 private:
  SegmentStreams streams_;
  size_t field_count_ = 0;
  ByteWriter fields_;  // the type and the run of each
};

}  // namespace winnow
