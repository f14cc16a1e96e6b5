// The state of winnow.value_counts, which stands in for an aggregate that has no partial state of
// its own, such as count(DISTINCT) or a percentile: the argument's values, and how often each
// comes.
//
// A partial state is a bytea of entries: a count, a size and a value's image. A value may come in
// many entries. The combined state holds the partial ones, and past work_mem a file the rest.
#pragma once

#include "am/pg/boundary.hpp"

#include <optional>
#include <string_view>

#include "columnar/byte_stream.hpp"

extern "C" {
#include "executor/tuptable.h"
#include "lib/stringinfo.h"
#include "utils/tuplestore.h"
}

namespace winnow {

// A value's image is its Datum, or the bytes that it points to without a length word.
struct ImageType {
  // Plain C, like the next, which allocates in the current memory context.
  static ImageType of(Oid type);
  Datum restore(std::string_view image) const;

  int16 length;
  bool by_value;
};

// Makes a partial state in the current memory context. It may throw.
class ValueCountsWriter {
 public:
  ValueCountsWriter(Oid type, size_t entries);

  void add(NullableDatum value, uint32_t count);
  void add_by_value(Datum value, uint32_t count) {
    value &= ~Datum{0} >> (64 - 8 * type_.length);  // the bits beyond are not always alike
    std::memcpy(add_entry(count, sizeof value, sizeof value), &value, sizeof value);
  }
  void add_image(std::string_view image, uint32_t count) {
    image.copy(add_entry(count, static_cast<uint32_t>(image.size()), image.size()), image.size());
  }
  Datum finish();

 private:
  // Returns the place for the image.
  char* add_entry(uint32_t count, uint32_t size, size_t image_bytes) {
    const uint32_t header[] = {count, size};
    const auto needed = static_cast<int>(sizeof header + image_bytes);
    if (bytes_.maxlen - bytes_.len <= needed) make_room(needed);
    char* const entry = bytes_.data + std::exchange(bytes_.len, bytes_.len + needed);
    std::memcpy(entry, header, sizeof header);
    return entry + sizeof header;
  }
  void make_room(int bytes);

  ImageType type_;
  StringInfoData bytes_;
};

// It starts as zeros. All of this is plain C: it may raise.
class ValueCounts {
 public:
  static constexpr uint32_t kNullSize = UINT32_MAX;

  // `memory` is that of the aggregate's group, with which all of this ends.
  void add(Datum partial_state, FunctionCallInfo aggregate_call, MemoryContext memory);

  // If so, images stay valid as long as this does.
  bool is_in_memory() const { return overflow_ == nullptr; }
  size_t bytes() const { return bytes_; }

  // Calls visit(image, count) for each entry, with no image for NULL. Call it once.
  template <class Visit>
  void for_each(Visit visit) {
    for (std::string_view part = next_part(); !part.empty(); part = next_part()) {
      for (const auto *at = bytes_of(part).data(), *end = at + part.size(); at < end;) {
        const auto count = load_unaligned<uint32_t>(at);
        const auto size = load_unaligned<uint32_t>(at + sizeof count);
        at += sizeof count + sizeof size;
        visit(size == kNullSize ? std::nullopt : std::optional(text_of({at, size})), count);
        if (size != kNullSize) at += size;
      }
    }
  }

  // The image that for_each() gave with this address.
  static std::string_view image_at(const char* address) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(address);
    return {address, load_unaligned<uint32_t>(bytes - sizeof(uint32_t))};
  }

 private:
  std::string_view next_part();
  void open_overflow(FunctionCallInfo aggregate_call);

  List* parts_;
  int next_part_;
  size_t bytes_;
  Tuplestorestate* overflow_;
  TupleTableSlot* overflow_row_;
};

}  // namespace winnow
