#include "executor/aggregate/value_test.hpp"

namespace winnow {
namespace {

// With more values than this, few are met twice.
constexpr size_t kMostRemembered = 1 << 16;

}  // namespace

ValueTest::ValueTest(const KeySpec& condition, SegmentValues& values)
    : condition_(&condition),
      values_(&values),
      column_(values.segment().column(static_cast<FieldId>(condition.field))),
      buckets_(values.buckets(condition)) {
  forget();
}

void ValueTest::forget() {
  seen_ = buckets_ ? GroupTable() : GroupTable(column_.top().min, column_.top().max);
  holds_.clear();
}

void ValueTest::restrict(Window& window) {
  std::array<DocId, kWindowDocs> docs;
  const uint32_t count = window.to_docs(docs.data());
  if (count == 0) return;
  if (holds_.size() > kMostRemembered) forget();

  std::array<int64_t, kWindowDocs> stored;
  std::array<bool, kWindowDocs> is_null;
  column_.read({docs.data(), count}, stored.data(), is_null.data());
  if (buckets_) buckets_->replace({stored.data(), count}, is_null.data());
  std::array<GroupId, kWindowDocs> groups;
  std::fill_n(groups.begin(), count, 0);
  seen_.refine({groups.data(), count}, stored.data(), is_null.data());

  while (holds_.size() < seen_.size()) {
    check_interrupts();
    const auto value = seen_.key(static_cast<GroupId>(holds_.size()));
    holds_.push_back(values_->holds(*condition_, value) ? 1 : 0);
  }
  window.clear(window.start);
  for (uint32_t i = 0; i < count; ++i) {
    window.words[docs[i] / 64 % kWindowWords] |= uint64_t{holds_[groups[i]]} << (docs[i] % 64);
  }
}

}  // namespace winnow
