#include "am/storage/page_pool.hpp"

#include <algorithm>

#include "am/storage/recent_buffers.hpp"

extern "C" {
#include "access/transam.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// Past this many slots, an idle one is reused first. PostgreSQL tracks a backend's first eight pins
// in an array, and the rest in a hash table.
constexpr size_t kKeptSlots = 4;

// Of all this backend's pools: a query over many partitions has one for each.
int pinned_pages = 0;

bool may_pin_another(Relation index) {
  // Replay overwrites a page however many have it pinned.
  if (TransactionStartedDuringRecovery()) return false;
  const int share = RelationUsesLocalBuffers(index) ? num_temp_buffers / 4 : NBuffers / MaxBackends;
  return pinned_pages < share;
}

}  // namespace

PagePool::PagePool(Relation index) : index_(index) {}

PagePool::~PagePool() {
  for (Slot& slot : slots_) unpin(slot);
}

void PagePool::release_idle_pages() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].holders != 0 || !slots_[i].pin) continue;
    blocks_[i] = InvalidBlockNumber;
    unpin(slots_[i]);
  }
}

// A token is a slot's position, or kSlots plus the block of a page in the overflow.
Page PagePool::hold(const StoredFile& file, PageNo number, PageSource& source) {
  const BlockNumber block = file.block_of(number);
  size_t at = std::find(blocks_.begin(), blocks_.begin() + slots_.size(), block) - blocks_.begin();
  if (at == slots_.size()) {
    at = overflow_.contains(block) ? kSlots : choose_slot();
    if (at == kSlots) {
      Slot& slot = overflow_[block];
      if (slot.payload == nullptr) copy(slot, file, number);
      ++slot.holders;
      return {slot.payload, &source, kSlots + block};
    }
    blocks_[at] = InvalidBlockNumber;
    unpin(slots_[at]);
    if (may_pin_another(index_)) {
      pin(slots_[at], block, file.owner());
    } else {
      copy(slots_[at], file, number);
    }
    blocks_[at] = block;
  }
  Slot& slot = slots_[at];
  ++slot.holders;
  return {slot.payload, &source, at};
}

void PagePool::release(uintptr_t token) noexcept {
  if (token < kSlots) {
    --slots_[token].holders;
    return;
  }
  const auto found = overflow_.find(static_cast<BlockNumber>(token - kSlots));
  if (--found->second.holders == 0) overflow_.erase(found);
}

// Idle slots are reused in turn. Returns kSlots if every slot is held.
size_t PagePool::choose_slot() {
  if (slots_.size() >= kKeptSlots) {
    for (size_t left = slots_.size(); left > 0; --left) {
      if (++last_reused_ >= slots_.size()) last_reused_ = 0;
      if (slots_[last_reused_].holders == 0) return last_reused_;
    }
  }
  if (slots_.size() == kSlots) return kSlots;
  slots_.reserve(slots_.size() < kSlots / 4 ? kSlots / 4 : kSlots);
  slots_.emplace_back();
  return slots_.size() - 1;
}

void PagePool::pin(Slot& slot, BlockNumber block, Owner owner) {
  slot.pin = pin_recent_block(index_, block);
  ++pinned_pages;
  if (slot.pin.image().owner() != owner) raise_wrong_owner(index_, block);
  slot.payload = slot.pin.image().payload();
}

void PagePool::copy(Slot& slot, const StoredFile& file, PageNo number) {
  if (slot.copy == nullptr) slot.copy = std::make_unique<Copy>();
  file.copy_page(index_, number, slot.copy->bytes.data());
  slot.payload = slot.copy->bytes.data();
}

void PagePool::unpin(Slot& slot) {
  if (!slot.pin) return;
  --pinned_pages;
  slot.pin = PinnedBlock();
}

}  // namespace winnow
