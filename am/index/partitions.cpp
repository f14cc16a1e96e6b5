#include "am/index/partitions.hpp"

#include <algorithm>
#include <string>

namespace winnow {
namespace {

constexpr uint64_t kSamplesPerPart = 256;
constexpr int64_t kNull = INT64_MIN;

// A key that compares across segments, which a keyword's ordinal does not.
struct Key {
  int64_t number;
  std::string keyword;

  auto operator<=>(const Key&) const = default;
};

bool is_keyword(const Segment& segment, std::optional<FieldId> field) {
  return field && segment.traits(*field).has_ordinals();
}

Key key_of(const Segment& segment, std::optional<FieldId> field, DocId doc) {
  if (!field) return {segment.directory().tid(doc).block(), {}};
  const std::optional<int64_t> value = segment.column(*field).get(doc);
  if (!value || !is_keyword(segment, field)) return {value.value_or(kNull), {}};
  TermCursor terms = segment.terms(*field).cursor();
  check_stored(terms.seek(static_cast<TermId>(*value)), "a keyword is not in its dictionary");
  // Any string will do as a bound, and a keyword may be very long.
  return {0, std::string(terms.term().substr(0, 256))};
}

int64_t stored_bound(const Segment& segment, std::optional<FieldId> field, const Key& bound) {
  if (!is_keyword(segment, field)) return bound.number;
  TermCursor terms = segment.terms(*field).cursor();
  return terms.seek(bound.keyword) ? static_cast<int64_t>(terms.id()) : INT64_MAX;
}

std::vector<Key> sorted_sample(std::span<const Segment* const> inputs, std::optional<FieldId> field,
                               uint64_t size) {
  uint64_t live = 0;
  for (const Segment* input : inputs) {
    live += input->doc_count() - (input->deleted() ? input->deleted()->cardinality() : 0);
  }
  const uint64_t stride = std::max<uint64_t>(1, live / size);
  std::vector<Key> sample;
  uint64_t seen = 0;
  for (const Segment* input : inputs) {
    for (DocId doc = 0; doc < input->doc_count(); ++doc) {
      if (doc % kWindowDocs == 0) check_interrupts();
      if (input->deleted() && input->deleted()->contains(doc)) continue;
      // A different place in each stride, or values that repeat with its period would all be alike.
      const uint64_t place = (seen / stride * 0x9E3779B97F4A7C15 >> 32) % stride;
      if (seen++ % stride == place) sample.push_back(key_of(*input, field, doc));
    }
  }
  std::sort(sample.begin(), sample.end());
  return sample;
}

}  // namespace

Partitions::Partitions(std::span<const Segment* const> inputs, std::optional<FieldId> field,
                       uint32_t wanted)
    : inputs_(inputs), field_(field), bounds_(inputs.size()) {
  if (wanted <= 1) return;
  const std::vector<Key> sample = sorted_sample(inputs, field, kSamplesPerPart * wanted);
  size_t previous = 0;
  for (size_t part = 1; part < wanted && !sample.empty(); ++part) {
    const size_t at = sample.size() * part / wanted;
    if (sample[at] == sample[previous]) continue;
    previous = at;
    ++count_;
    for (size_t i = 0; i < inputs.size(); ++i) {
      bounds_[i].push_back(stored_bound(*inputs[i], field, sample[at]));
    }
  }
}

std::optional<SegmentSummary> Partitions::merge(size_t part, PageSink& sink) const {
  struct Source {
    IntegerRange keys;
    std::optional<Column> column;
  };
  std::vector<const Segment*> inputs;
  std::vector<Source> sources;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const IntegerRange keys{part == 0 ? INT64_MIN : bounds_[i][part - 1],
                            part + 1 == count_ ? INT64_MAX : bounds_[i][part] - 1};
    const PageDirectoryTop& pages = inputs_[i]->top().directory;
    if (!field_ && (pages.last_block < keys.low || pages.first_block > keys.high)) continue;
    inputs.push_back(inputs_[i]);
    sources.push_back({keys, std::nullopt});
    if (field_ && count_ > 1) sources.back().column.emplace(inputs_[i]->column(*field_));
  }
  if (inputs.empty()) return std::nullopt;
  const auto selected = [&](size_t input, DocId doc, Tid tid) {
    Source& source = sources[input];
    const int64_t key = source.column ? source.column->get(doc).value_or(kNull) : tid.block();
    return key >= source.keys.low && key <= source.keys.high;
  };
  return merge_segments(inputs, selected, sink);
}

}  // namespace winnow
