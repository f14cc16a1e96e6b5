// Writes a segment's top and its root page, for a build or a merge.
#pragma once

#include "am/segment/schema.hpp"
#include "columnar/page_directory.hpp"
#include "text/index/posting_writer.hpp"

namespace winnow {

// The top of a field. Its sections are stored after its parts.
struct TopBytes {
  ByteWriter parts;
  ByteWriter sections;
};

class SegmentWriter {
 public:
  explicit SegmentWriter(PageSink& sink) : streams_(sink) {}

  // For the page directory and the fields' data.
  SegmentStreams& streams() { return streams_; }

  // In the order of the schema.
  void add_field(FieldSpec spec, TopBytes top);

  // Returns the root page.
  PageNo finish(const PageDirectoryTop& directory, Bytes sections = {});

 private:
  SegmentStreams streams_;
  size_t field_count_ = 0;
  ByteWriter fields_;  // the type and the run of each
  bool is_first_version_ = true;
};

}  // namespace winnow
