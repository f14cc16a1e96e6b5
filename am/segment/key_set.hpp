// The values that a subquery returns, as a filter on a field: `ticket_id IN (SELECT id ...)`.
#pragma once

#include <map>

#include "am/segment/filter.hpp"
#include "am/segment/key_batches.hpp"
#include "am/segment/term_set.hpp"
#include "columnar/integer_set.hpp"

namespace winnow {

// Past its memory, a set goes to a file in batches. It then reads them all once for each segment,
// and remembers the outcome in a bit for each doc or term.
class KeySet {
 public:
  KeySet() = default;
  KeySet(const KeySet&) = delete;
  KeySet& operator=(const KeySet&) = delete;
  virtual ~KeySet() = default;

  // Call after the last key, before the rest.
  virtual void finish() = 0;

  // A filter without a key set that passes the same docs, where that is faster.
  virtual std::optional<Filter> as_plain_filter(FieldId field) const = 0;

  // This must outlive the result, which is null where it is clear that no doc has a key.
  virtual DocSetPtr docs(const Segment& segment, FieldId field) = 0;
  virtual double estimate_share(const Segment& segment, FieldId field) = 0;

  // After this, it may only be destroyed.
  virtual void close_file() = 0;

 protected:
  // The top is held so that no other segment gets its address.
  using SegmentField = std::pair<std::shared_ptr<const SegmentTop>, FieldId>;
};

// The keys of an Integer field.
class IntegerKeys final : public KeySet {
 public:
  IntegerKeys(size_t max_bytes, std::function<KeyFile()> open_file);

  void add(int64_t key) {
    batches_.current().add(key);
    if (batches_.current().memory_used() > max_bytes_) make_room();
  }

  void finish() override;
  std::optional<Filter> as_plain_filter(FieldId field) const override;
  DocSetPtr docs(const Segment& segment, FieldId field) override;
  double estimate_share(const Segment& segment, FieldId field) override;
  void close_file() override { batches_.close_file(); }

 private:
  void make_room();
  std::span<const Window> windows_from_file(const Segment& segment, FieldId field);

  size_t max_bytes_;
  KeyBatches<IntegerSet> batches_;
  std::map<SegmentField, std::vector<Window>> windows_;
};

// The same for a Keyword field.
class TermKeys final : public KeySet {
 public:
  TermKeys(size_t max_bytes, std::function<KeyFile()> open_file);
  ~TermKeys() override;

  void add(std::string_view key) {
    batches_.current().add(key);
    if (batches_.current().memory_used() > max_bytes_) batches_.spill();
  }

  void finish() override;
  std::optional<Filter> as_plain_filter(FieldId field) const override;
  DocSetPtr docs(const Segment& segment, FieldId field) override;
  double estimate_share(const Segment& segment, FieldId field) override;
  void close_file() override { batches_.close_file(); }

 private:
  class Ordinals;
  class Docs;

  Ordinals& ordinals_in(const Segment& segment, FieldId field);

  size_t max_bytes_;
  KeyBatches<TermSet> batches_;
  std::map<SegmentField, std::unique_ptr<Ordinals>> ordinals_;
};

// The set is finished.
Filter has_any_key(FieldId field, std::shared_ptr<KeySet> keys);

}  // namespace winnow
