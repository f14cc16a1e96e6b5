#include "am/segment/builder.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "am/segment/fields/text.hpp"

namespace winnow {

struct SegmentBuilder::State {
  State(Schema fields_schema, BuildAnalyzers field_analyzers)
      : schema(std::move(fields_schema)), analyzers(std::move(field_analyzers)) {
    analyzers.resize(schema.size());
    for (const FieldSpec spec : schema) {
      Analyzer* const analyzer = analyzers[fields.size()];
      fields.push_back(analyzer != nullptr ? build_unanalyzed_text(spec, *analyzer)
                                           : methods_of(spec).build(spec));
    }
  }

  Schema schema;
  BuildAnalyzers analyzers;
  std::vector<std::unique_ptr<FieldBuilder>> fields;
  std::deque<Tid> tids;
};

SegmentBuilder::SegmentBuilder(Schema schema, BuildAnalyzers analyzers)
    : state_(std::make_unique<State>(std::move(schema), std::move(analyzers))) {}

SegmentBuilder::~SegmentBuilder() = default;

void SegmentBuilder::add(Bytes row) {
  if (row_count() == kMaxSegmentDocs) {
    throw Error(Error::Kind::LimitExceeded, "too many rows in one batch",
                "Lower maintenance_work_mem.");
  }
  RowReader reader(row);
  state_->tids.push_back(reader.tid());
  for (const auto& field : state_->fields) field->add(reader);
  check_stored(reader.at_end(), "a pending row does not fit the index's columns");
}

size_t SegmentBuilder::row_count() const { return state_->tids.size(); }

// The fields are written one at a time.
size_t SegmentBuilder::memory_needed() const {
  size_t used = row_count() * (sizeof(Tid) + sizeof(uint32_t));
  size_t to_write = 0;
  for (const auto& field : state_->fields) {
    used += field->memory_used();
    to_write = std::max(to_write, field->memory_to_write());
  }
  return used + to_write;
}

SegmentSummary SegmentBuilder::finish(PageSink& sink) {
  const auto state =
      std::exchange(state_, std::make_unique<State>(state_->schema, state_->analyzers));
  const std::deque<Tid>& tids = state->tids;
  std::vector<uint32_t> rows(tids.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (!std::is_sorted(tids.begin(), tids.end())) {
    std::sort(rows.begin(), rows.end(), [&](uint32_t a, uint32_t b) { return tids[a] < tids[b]; });
  }

  SegmentWriter writer(sink);
  PageDirectoryWriter directory(writer.streams().general);
  for (const uint32_t row : rows) directory.add(tids[row]);
  const PageDirectoryTop pages = directory.finish();

  for (size_t field = 0; field < state->schema.size(); ++field) {
    TopBytes top;
    std::exchange(state->fields[field], nullptr)->write(rows, writer.streams(), top);
    writer.add_field(state->schema[field], std::move(top));
  }
  return {writer.finish(pages), pages.doc_count, tids[rows.front()], tids[rows.back()]};
}

}  // namespace winnow
