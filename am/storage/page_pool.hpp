// Hands out the pages of stored files, in place from pinned buffers where that is safe.
#pragma once

#include <unordered_map>

#include "am/storage/stored_file.hpp"

namespace winnow {

// The pages that one reader holds, and a few that it held lately. Its files must not be freed while
// it lives: a pinned page is read without a lock.
class PagePool {
 public:
  explicit PagePool(Relation index);
  PagePool(const PagePool&) = delete;
  PagePool& operator=(const PagePool&) = delete;
  ~PagePool();

  void release_idle_pages();

 private:
  friend class FileReader;

  struct alignas(8) Copy {
    std::array<uint8_t, kPageBytes + kPageSlack> bytes;
  };
  struct Slot {
    const uint8_t* payload = nullptr;
    uint32_t holders = 0;
    PinnedBlock pin;
    std::unique_ptr<Copy> copy;
  };

  static constexpr size_t kSlots = 64;

  Page hold(const StoredFile& file, PageNo number, PageSource& source);
  void release(uintptr_t token) noexcept;
  size_t choose_slot();
  void pin(Slot& slot, BlockNumber block, Owner owner);
  void copy(Slot& slot, const StoredFile& file, PageNo number);
  static void unpin(Slot& slot);

  Relation index_;
  uint32_t last_reused_ = 0;
  std::array<BlockNumber, kSlots> blocks_;  // of `slots_`
  std::vector<Slot> slots_;
  std::unordered_map<BlockNumber, Slot> overflow_;  // copies, kept only while they are held
};

// The pool and the file must outlive it.
class FileReader final : public PageSource {
 public:
  FileReader(PagePool& pool, const StoredFile& file) : pool_(&pool), file_(&file) {}

  Page read(PageNo number) override { return pool_->hold(*file_, number, *this); }

 private:
  void release(uintptr_t token) noexcept override { pool_->release(token); }

  PagePool* pool_;
  const StoredFile* file_;
};

}  // namespace winnow
