#include "am/segment/key_set.hpp"

#include "columnar/value_test.hpp"
#include "columnar/window_set.hpp"
#include "text/index/block_cursor.hpp"

namespace winnow {
namespace {

// Up to these, ranges are compared many docs at once, and terms are read from their postings.
constexpr size_t kMaxPlainRanges = 4;
constexpr size_t kMaxPlainTerms = 16;

// Postings of fewer than one doc in this many cost less than to read the column for the matches.
constexpr uint64_t kSparseSpacing = 128;

// Finding a term in a dictionary costs as much as stepping over this many.
constexpr uint64_t kStepsPerSeek = 6;

// Twice what an estimate from the quantiles takes.
constexpr uint64_t kFewLookups = 128;

std::vector<Window> empty_windows(DocId doc_count) {
  std::vector<Window> windows((doc_count + kWindowDocs - 1) / kWindowDocs);
  for (uint32_t i = 0; i < windows.size(); ++i) windows[i].start = i * kWindowDocs;
  return windows;
}

// The quantiles are a sample of the values. The first and the last are not typical ones.
template <class Test>
double share_of_quantiles(const ColumnTop& column, Test test) {
  if (column.quantiles.size() <= 2) return 1;
  const auto sample = std::span(column.quantiles).subspan(1, column.quantiles.size() - 2);
  return static_cast<double>(std::ranges::count_if(sample, test)) / std::ssize(sample) *
         (column.doc_count - column.null_count) / column.doc_count;
}

}  // namespace

// Half of the memory is for what a vector takes as it grows.
IntegerKeys::IntegerKeys(size_t max_bytes, std::function<KeyFile()> open_file)
    : max_bytes_(max_bytes / 2), batches_(IntegerSet(max_bytes_ / 2), std::move(open_file)) {}

void IntegerKeys::make_room() {
  batches_.current().finish();
  if (batches_.current().memory_used() > max_bytes_ / 4 * 3) batches_.spill();
}

void IntegerKeys::finish() {
  batches_.current().finish();
  if (batches_.are_in_file()) batches_.spill();
}

std::optional<Filter> IntegerKeys::as_plain_filter(FieldId field) const {
  if (batches_.are_in_file()) return std::nullopt;
  auto ranges = batches_.current().as_ranges(kMaxPlainRanges);
  if (!ranges) return std::nullopt;
  if (ranges->empty()) return Filter{.kind = Filter::Kind::None};
  return Filter{.kind = Filter::Kind::InRanges, .field = field, .ranges = std::move(*ranges)};
}

std::span<const Window> IntegerKeys::windows_from_file(const Segment& segment, FieldId field) {
  const SegmentField place{segment.shared_top(), field};
  if (const auto known = windows_.find(place); known != windows_.end()) return known->second;

  std::vector<Window> windows = empty_windows(segment.doc_count());
  batches_.for_each_in_file([&](const IntegerSet& batch) {
    const DocSetPtr docs = docs_with_values(segment.column(field), batch);
    if (!docs) return;
    for_each_window(*docs, segment.doc_count(), [&](const Window& found) {
      Window& window = windows[found.start / kWindowDocs];
      for (uint32_t w = 0; w < kWindowWords; ++w) window.words[w] |= found.words[w];
    });
  });
  std::erase_if(windows, [](const Window& window) { return window.empty(); });
  return windows_[place] = std::move(windows);
}

DocSetPtr IntegerKeys::docs(const Segment& segment, FieldId field) {
  if (batches_.are_in_file()) return docs_in(windows_from_file(segment, field));
  return docs_with_values(segment.column(field), batches_.current());
}

double IntegerKeys::estimate_share(const Segment& segment, FieldId field) {
  if (batches_.are_in_file()) {
    double docs = 0;
    for (const Window& window : windows_from_file(segment, field)) docs += window.count();
    return docs / segment.doc_count();
  }
  const Column column = segment.column(field);
  const IntegerSet::Slice keys = batches_.current().slice(column.top().min, column.top().max);
  return share_of_quantiles(column.top(), [&](int64_t value) { return keys.contains(value); });
}

// Which of a segment's terms are keys. A search with few matches asks about few terms, so each is
// looked up when it is first met, until that has cost as much as to find them all.
class TermKeys::Ordinals {
 public:
  Ordinals(const KeyBatches<TermSet>& keys, uint32_t term_count)
      : keys_(keys), term_count_(term_count), states_((term_count + 31) / 32) {
    if (!keys.are_in_file()) {
      lookups_left_ = std::min<uint64_t>(keys.current().size(), term_count / kStepsPerSeek);
    }
    if (lookups_left_ <= kFewLookups) lookups_left_ = 0;
  }

  bool is_key(int64_t ordinal, TermCursor& terms) {
    check_stored(static_cast<uint64_t>(ordinal) < term_count_,
                 "a keyword column has a value that its dictionary lacks");
    if (!is_complete_ && (state(ordinal) & kKnown) == 0) look_up(ordinal, terms);
    return (state(ordinal) & kKey) != 0;
  }

  // How many docs have a key, if all terms are known or soon would be.
  std::optional<uint64_t> doc_count(TermCursor& terms) {
    if (!is_complete_ && lookups_left_ == 0) find_all(terms);
    return is_complete_ ? std::optional(doc_count_) : std::nullopt;
  }

  // Only once all terms are known.
  std::span<const Window> windows(TermField field) {
    if (!windows_.empty()) return windows_;
    std::vector<Window> windows = empty_windows(field.top().doc_count);
    TermCursor terms = field.cursor();
    for (uint32_t at = 0; at < states_.size(); ++at) {
      for (uint64_t keys = states_[at] & kKeyBits; keys != 0; keys &= keys - 1) {
        check_interrupts();
        terms.seek(static_cast<TermId>(at * 32 + std::countr_zero(keys) / 2));
        BlockCursor postings(field, terms.entry());
        for (DocId from = 0; postings.seek(from); from = postings.block_end()) {
          for (const DocId doc : postings.docs()) windows[doc / kWindowDocs].set(doc);
        }
      }
    }
    std::erase_if(windows, [](const Window& window) { return window.empty(); });
    return windows_ = std::move(windows);
  }

 private:
  static constexpr uint64_t kKeyBits = 0x5555555555555555;
  static constexpr uint64_t kKey = 1;
  static constexpr uint64_t kKnown = 2;

  uint64_t state(uint64_t ordinal) const { return states_[ordinal / 32] >> (ordinal % 32 * 2); }
  void mark(uint64_t ordinal, uint64_t state) {
    states_[ordinal / 32] |= state << (ordinal % 32 * 2);
  }

  [[gnu::noinline]] void look_up(uint64_t ordinal, TermCursor& terms) {
    if (lookups_left_ == 0) return find_all(terms);
    --lookups_left_;
    terms.seek(static_cast<TermId>(ordinal));
    mark(ordinal, keys_.current().contains(terms.term()) ? kKnown | kKey : kKnown);
  }

  void find_all(TermCursor& terms) {
    doc_count_ = 0;
    if (keys_.are_in_file()) {
      keys_.for_each_in_file([&](const TermSet& batch) { find(batch, terms); });
    } else {
      find(keys_.current(), terms);
    }
    is_complete_ = true;
  }

  void find(const TermSet& keys, TermCursor& terms) {
    const auto take = [&] {
      const auto ordinal = static_cast<uint32_t>(terms.id());
      check_stored(ordinal < term_count_, "a dictionary has more terms than it says");
      mark(ordinal, kKey);
      doc_count_ += terms.doc_count();
    };
    if (keys.size() * kStepsPerSeek < term_count_) {
      keys.for_each([&](std::string_view key) {
        check_interrupts();
        if (terms.seek(key) && terms.term() == key) take();
      });
      return;
    }
    for (bool more = terms.seek(TermId{0}); more; more = terms.next()) {
      check_interrupts();
      if (keys.contains(terms.term())) take();
    }
  }

  const KeyBatches<TermSet>& keys_;
  uint32_t term_count_;
  std::vector<uint64_t> states_;  // two bits for each term
  uint64_t lookups_left_ = 0;
  bool is_complete_ = false;
  uint64_t doc_count_ = 0;
  std::vector<Window> windows_;
};

class TermKeys::Docs final : public DocSet {
 public:
  Docs(Column column, TermCursor terms, Ordinals& ordinals)
      : column_(std::move(column)), terms_(std::move(terms)), ordinals_(ordinals) {}

  void restrict(Window& window) override {
    keep_values_where(column_, window,
                      [this](int64_t ordinal) { return ordinals_.is_key(ordinal, terms_); });
  }
  bool contains(DocId doc) override {
    const std::optional<int64_t> ordinal = column_.get(doc);
    return ordinal && ordinals_.is_key(*ordinal, terms_);
  }
  uint64_t cost() const override { return cost_of_testing_values(column_.top()); }

 private:
  Column column_;
  TermCursor terms_;
  Ordinals& ordinals_;
};

// A third of the memory is for what the vectors take as they grow.
TermKeys::TermKeys(size_t max_bytes, std::function<KeyFile()> open_file)
    : max_bytes_(std::min(max_bytes / 3 * 2, TermSet::kMaxBytes)),
      batches_(TermSet(), std::move(open_file)) {}

TermKeys::~TermKeys() = default;

void TermKeys::finish() {
  if (batches_.are_in_file()) batches_.spill();
}

std::optional<Filter> TermKeys::as_plain_filter(FieldId field) const {
  const TermSet& keys = batches_.current();
  if (batches_.are_in_file() || keys.size() > kMaxPlainTerms) return std::nullopt;
  if (keys.size() == 0) return Filter{.kind = Filter::Kind::None};
  Filter filter{.kind = Filter::Kind::HasTerm, .field = field};
  keys.for_each([&](std::string_view key) { filter.terms.emplace_back(key); });
  std::ranges::sort(filter.terms);
  return filter;
}

TermKeys::Ordinals& TermKeys::ordinals_in(const Segment& segment, FieldId field) {
  std::unique_ptr<Ordinals>& known = ordinals_[{segment.shared_top(), field}];
  if (!known) known = std::make_unique<Ordinals>(batches_, segment.terms(field).term_count());
  return *known;
}

DocSetPtr TermKeys::docs(const Segment& segment, FieldId field) {
  Ordinals& ordinals = ordinals_in(segment, field);
  TermCursor terms = segment.terms(field).cursor();
  const std::optional<uint64_t> docs = ordinals.doc_count(terms);
  if (docs == uint64_t{0}) return nullptr;
  if (docs && *docs < segment.doc_count() / kSparseSpacing) {
    return docs_in(ordinals.windows(segment.terms(field)));
  }
  return std::make_unique<Docs>(segment.column(field), std::move(terms), ordinals);
}

double TermKeys::estimate_share(const Segment& segment, FieldId field) {
  Ordinals& ordinals = ordinals_in(segment, field);
  TermCursor terms = segment.terms(field).cursor();
  if (const std::optional<uint64_t> docs = ordinals.doc_count(terms)) {
    return std::min(static_cast<double>(*docs) / segment.doc_count(), 1.0);
  }
  return share_of_quantiles(segment.column(field).top(),
                            [&](int64_t ordinal) { return ordinals.is_key(ordinal, terms); });
}

Filter has_any_key(FieldId field, std::shared_ptr<KeySet> keys) {
  if (std::optional<Filter> plain = keys->as_plain_filter(field)) return std::move(*plain);
  return {.kind = Filter::Kind::HasKey, .field = field, .keys = std::move(keys)};
}

}  // namespace winnow
