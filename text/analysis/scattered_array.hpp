// A vector for large arrays that are visited in random order.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace winnow {

// In small pages, translating such an array's addresses takes longer than reading its elements.
template <class T>
struct HugePageAllocator {
  using value_type = T;
  static constexpr size_t kHugePageBytes = 2 << 20;

  HugePageAllocator() = default;
  template <class Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}
  bool operator==(const HugePageAllocator&) const = default;

  T* allocate(size_t count) {
    if (count * sizeof(T) < kHugePageBytes) return std::allocator<T>().allocate(count);
    void* const memory = operator new (count * sizeof(T), std::align_val_t{kHugePageBytes});
#ifdef MADV_HUGEPAGE
    madvise(memory, count * sizeof(T), MADV_HUGEPAGE);  // only a hint
#endif
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, size_t count) {
    if (count * sizeof(T) < kHugePageBytes) return std::allocator<T>().deallocate(memory, count);
    operator delete (memory, std::align_val_t{kHugePageBytes});
  }
};

template <class T>
using ScatteredArray = std::vector<T, HugePageAllocator<T>>;

}  // namespace winnow
