// The memory that all of a process's searches share, over all their segments and partitions.
//
// It has two equal parts. Queries take theirs by their own size, and one that does not fit is
// refused. Whatever grows with the data takes spare memory, and does without when there is none.
// So no error depends on the rows, of which the user may be allowed to see only some.
#pragma once

#include <cstddef>
#include <utility>

namespace winnow {

// Each part has 40 MB, or what `allowed` returns if that is more.
void set_search_memory(size_t (*allowed)());

// Held until it is destroyed.
class QueryMemory {
 public:
  QueryMemory() = default;
  explicit QueryMemory(size_t bytes) { take(bytes); }
  QueryMemory(QueryMemory&& other) noexcept : bytes_(std::exchange(other.bytes_, 0)) {}
  ~QueryMemory();

  // Throws if there is not that much left.
  void take(size_t bytes);

 private:
  size_t bytes_ = 0;
};

// Likewise. A holder takes what it has just allocated, and asks is_spent() before it goes on.
class SpareMemory {
 public:
  SpareMemory() = default;
  SpareMemory(SpareMemory&& other) noexcept : bytes_(std::exchange(other.bytes_, 0)) {}
  ~SpareMemory() { shrink_to(0); }

  void take(size_t bytes);
  void shrink_to(size_t bytes);
  size_t taken() const { return bytes_; }

  // So small a holder is never told to stop: doing without would cost it as much.
  bool is_small() const { return bytes_ <= kSmallBytes; }

  // True once three quarters are gone. The rest is for what takes the place of cursors.
  bool is_spent() const;

  static size_t left();

 private:
  static constexpr size_t kSmallBytes = 64 << 10;

  size_t bytes_ = 0;
};

}  // namespace winnow
