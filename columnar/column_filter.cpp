// The doc sets of a column: values in ranges, and NULLs.
#include <utility>

#include "columnar/column.hpp"
#include "columnar/doc_set_algebra.hpp"

namespace winnow {
namespace {

// Above any postings; among columns, the one that keeps the fewest docs goes first.
uint64_t cost_of_testing(const ColumnTop& top, double kept) {
  return uint64_t{top.doc_count} + 1 + static_cast<uint64_t>(kept);
}

template <class MayMatch>
DocId first_in_zone_where(const Column& column, DocId from, MayMatch may_match) {
  for (; from < column.top().doc_count; from = window_start(from) + kZoneDocs) {
    if (may_match(column.zone_of(from))) return from;
  }
  return kNoDoc;
}

class DocsInRanges final : public DocSet {
 public:
  DocsInRanges(Column column, std::span<const IntegerRange> ranges)
      : column_(std::move(column)),
        ranges_(ranges),
        cost_(cost_of_testing(column_.top(), estimate_in_ranges(column_.top(), ranges))) {}

  void restrict(Window& window) override { column_.keep_in_ranges(window, ranges_); }

  bool contains(DocId doc) override {
    if (window_start(doc) != zone_start_) enter_zone(doc);
    if (zone_match_ != ZoneMatch::Some) return zone_match_ == ZoneMatch::All;
    const std::optional<int64_t> value = column_.get(doc);
    return value && ranges_contain(zone_ranges_, *value);
  }

  void mark_members(std::span<const DocId> docs, bool* flags) override {
    column_.mark_in_ranges(docs, ranges_, flags);
  }

  DocId next_candidate(DocId from) override {
    return first_in_zone_where(column_, from, [this](const Zone& zone) {
      return !ranges_overlapping(ranges_, zone.min, zone.max).empty();
    });
  }

  uint64_t cost() const override { return cost_; }

 private:
  enum class ZoneMatch : uint8_t { None, Some, All };

  void enter_zone(DocId doc) {
    const Zone& zone = column_.zone_of(doc);
    zone_start_ = window_start(doc);
    zone_ranges_ = ranges_overlapping(ranges_, zone.min, zone.max);
    if (zone_ranges_.empty()) {
      zone_match_ = ZoneMatch::None;
    } else {
      zone_match_ = zone.is_within(zone_ranges_[0].low, zone_ranges_[0].high) ? ZoneMatch::All
                                                                              : ZoneMatch::Some;
    }
  }

  Column column_;
  std::span<const IntegerRange> ranges_;
  uint64_t cost_;

  // What the zone map says about the zone that contains() saw last.
  DocId zone_start_ = kNoDoc;
  std::span<const IntegerRange> zone_ranges_;
  ZoneMatch zone_match_ = ZoneMatch::None;
};

class NullDocs final : public DocSet {
 public:
  explicit NullDocs(Column column) : column_(std::move(column)) {}

  void restrict(Window& window) override { column_.keep_null(window); }
  bool contains(DocId doc) override {
    return column_.zone_of(doc).null_count > 0 && !column_.get(doc);
  }
  DocId next_candidate(DocId from) override {
    return first_in_zone_where(column_, from, [](const Zone& zone) { return zone.null_count > 0; });
  }
  uint64_t cost() const override {
    return cost_of_testing(column_.top(), column_.top().null_count);
  }

 private:
  Column column_;
};

}  // namespace

DocSetPtr docs_in_ranges(Column column, std::span<const IntegerRange> ranges) {
  const ColumnTop& top = column.top();
  ranges = ranges_overlapping(ranges, top.min, top.max);
  if (ranges.empty()) return nullptr;
  if (top.null_count == 0 && ranges[0].low <= top.min && ranges[0].high >= top.max) {
    return all_docs();
  }
  return std::make_unique<DocsInRanges>(std::move(column), ranges);
}

DocSetPtr null_docs(Column column) {
  if (column.top().null_count == 0) return nullptr;
  if (column.top().null_count == column.top().doc_count) return all_docs();
  return std::make_unique<NullDocs>(std::move(column));
}

}  // namespace winnow
