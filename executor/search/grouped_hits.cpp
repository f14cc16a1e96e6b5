#include "executor/search/grouped_hits.hpp"

#include <array>
#include <bit>

#include "executor/search/segment_hits.hpp"

namespace winnow {

// Finds each doc's group, and turns most docs down before their keys are read.
class GroupedHits::InSegment final : public SegmentCollector {
 public:
  InSegment(GroupedHits& all, uint32_t segment)
      : all_(all), ordering_(all.search().ordering), hits_(all, segment) {
    for (const FieldId field : all.search().group_fields) {
      readers_.emplace_back(all.search().matches.segments[segment], field);
    }
    scored_.keys.resize(1);
  }

  void collect(DocId doc, float score) override {
    if (all_.bytes_ > all_.max_bytes_) {
      all_.flush();
      recent_ = {};
    }
    Group& group = group_of(doc);
    if (score != kNotScored && ordering_[0].kind == SortKey::Kind::Score) {
      scored_.keys[0].number = std::bit_cast<int32_t>(score);
      if (ordering_.abbreviate(scored_) > group.to_reach) return;
    }
    all_.offered_ = &group;
    hits_.collect(doc, score);
  }

 private:
  struct Recent {
    int64_t stored = 0;
    Group* group = nullptr;
  };

  Group& group_of(DocId doc) {
    const std::optional<int64_t> stored =
        readers_.size() == 1 ? readers_.front().column.get(doc) : std::nullopt;
    if (!stored) return look_up(doc);
    Recent& recent = recent_[static_cast<uint64_t>(*stored) % recent_.size()];
    if (recent.group == nullptr || recent.stored != *stored) recent = {*stored, &look_up(doc)};
    return *recent.group;
  }

  // Values that are equal but stored apart, as 1.0 and 1.00 are, only make more groups.
  Group& look_up(DocId doc) {
    name_.clear();
    for (SegmentHits::FieldReader& reader : readers_) {
      reader.read(doc, value_);
      name_.push_back(static_cast<char>(value_.is_null));
      if (value_.is_null) continue;
      const int64_t number = reader.terms ? std::ssize(value_.bytes) : value_.number;
      name_.append(reinterpret_cast<const char*>(&number), sizeof number);
      if (reader.terms) name_.append(value_.bytes);
    }
    return all_.group_named(name_);
  }

  GroupedHits& all_;
  const Ordering& ordering_;
  SegmentHits hits_;
  std::vector<SegmentHits::FieldReader> readers_;
  std::array<Recent, 1024> recent_;
  Hit scored_;
  KeyValue value_;
  std::string name_;
};

GroupedHits::GroupedHits(HitCollector& kept, size_t max_bytes)
    : HitCollector(kept.search(), kept.after()), kept_(kept), max_bytes_(max_bytes) {}

std::unique_ptr<SegmentCollector> GroupedHits::open(uint32_t segment, uint64_t /*expected*/) {
  return std::make_unique<InSegment>(*this, segment);
}

GroupedHits::Group& GroupedHits::group_named(const std::string& name) {
  const auto [entry, is_new] = groups_.try_emplace(name);
  if (is_new) bytes_ += 2 * sizeof(*entry) + name.size();
  return entry->second;
}

// A hit displaces others for good, so it must be a row of the result for certain.
void GroupedHits::add(Hit& hit) {
  Group& group = *offered_;
  const int64_t place = search().ordering.abbreviate(hit);
  if (place > group.to_reach) return;
  if (search().rows.rechecks() ? !search().rows.fetch(hit.tid)
                               : !search().visible->is_visible(hit.segment, hit.doc)) {
    return;
  }
  group.first.push(place);
  if (group.first.size() > search().rows_per_group) group.first.pop();
  if (group.first.size() == search().rows_per_group) group.to_reach = group.first.top();

  bytes_ += 2 * sizeof(held_.front());
  for (const KeyValue& key : hit.keys) bytes_ += sizeof key + key.bytes.size();
  held_.emplace_back(&group, hit);
}

void GroupedHits::flush() {
  for (auto& [group, hit] : held_) {
    check_interrupts();
    if (search().ordering.abbreviate(hit) <= group->to_reach) kept_.add(hit);
  }
  held_.clear();
  groups_.clear();
  bytes_ = 0;
}

}  // namespace winnow
