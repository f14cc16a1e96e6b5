// Turns rows into a segment.
#pragma once

#include <memory>

#include "am/segment/schema.hpp"
#include "am/segment/summary.hpp"
#include "columnar/page.hpp"

namespace winnow {

class Analyzer;

// By field, or empty. Where one is not null, rows have the text itself, written as a keyword is.
using BuildAnalyzers = std::vector<Analyzer*>;

class SegmentBuilder {
 public:
  explicit SegmentBuilder(Schema schema, BuildAnalyzers analyzers = {});
  ~SegmentBuilder();

  // Takes a RowWriter's bytes. Rows may come in any order, but no TID twice.
  void add(Bytes row);

  size_t row_count() const;

  // The most memory that the builder needs if it is finished now.
  size_t memory_needed() const;

  // Writes at least one row, and leaves the builder empty.
  SegmentSummary finish(PageSink& sink);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace winnow
