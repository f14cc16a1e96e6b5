// An Integer field: a column of its values.
#include <deque>

#include "am/segment/field.hpp"

namespace winnow {
namespace {

std::unique_ptr<FieldTop> read_integers(ByteReader& in, FieldSpec /*spec*/, DocId doc_count) {
  auto top = std::make_unique<FieldTop>();
  top->column = ColumnTop::read(in, doc_count);
  return top;
}

class IntegerBuilder final : public FieldBuilder {
 public:
  void add(RowReader& row) override {
    const bool has_value = row.open_value();
    values_.push_back(has_value ? row.integer() : 0);
    has_value_.push_back(has_value);
  }

  size_t memory_used() const override { return values_.size() * (sizeof(int64_t) + 1); }

  void write(std::span<const uint32_t> rows, SegmentStreams& streams, TopBytes& top) override {
    ColumnWriter column(streams.general);
    for (const uint32_t row : rows) {
      column.add(has_value_[row] ? std::optional(values_[row]) : std::nullopt);
    }
    column.finish().write(top.parts);
  }

 private:
  std::deque<int64_t> values_;
  std::vector<bool> has_value_;
};

std::unique_ptr<FieldBuilder> build_integers(FieldSpec /*spec*/) {
  return std::make_unique<IntegerBuilder>();
}

void merge_integers(const FieldMerge& from, SegmentStreams& streams, TopBytes& top) {
  ColumnWriter merged(streams.general);
  for_each_source(
      from.inputs, from.map, [&](const Segment& input) { return input.column(from.field); },
      [&](DocId /*doc*/, Column& column, DocId source) { merged.add(column.get(source)); });
  merged.finish().write(top.parts);
}

}  // namespace

const FieldMethods kIntegerMethods{read_integers, build_integers, merge_integers};

}  // namespace winnow
