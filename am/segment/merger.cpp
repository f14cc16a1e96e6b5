#include "am/segment/merger.hpp"

#include "am/segment/field.hpp"

namespace winnow {

std::optional<SegmentSummary> merge_segments(std::span<const Segment* const> inputs,
                                             const MergeSelection& selected, PageSink& sink) {
  const DocMap map(inputs, selected);
  if (map.sources.empty()) return std::nullopt;

  const Schema& schema = inputs[0]->schema();
  SegmentWriter writer(sink);
  PageDirectoryWriter directory(writer.streams().general);
  Tid first_tid;
  Tid last_tid;
  for_each_source(
      inputs, map, [](const Segment& input) { return input.directory(); },
      [&](DocId doc, PageDirectory& tids, DocId source) {
        last_tid = tids.tid(source);
        if (doc == 0) first_tid = last_tid;
        directory.add(last_tid);
      });
  const PageDirectoryTop pages = directory.finish();

  for (size_t field = 0; field < schema.size(); ++field) {
    TopBytes top;
    methods_of(schema[field])
        .merge({inputs, map, static_cast<FieldId>(field)}, writer.streams(), top);
    writer.add_field(schema[field], std::move(top));
  }
  return SegmentSummary{writer.finish(pages), pages.doc_count, first_tid, last_tid};
}

}  // namespace winnow
