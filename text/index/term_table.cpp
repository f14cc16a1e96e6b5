#include "text/index/term_table.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"

namespace winnow {

TermTable::Key TermTable::key_of(std::string_view term) {
  if (term.size() > kShortBytes) {
    const uint64_t hash = std::hash<std::string_view>{}(term);
    return {load_unaligned<uint64_t>(bytes_of(term).data()),
            static_cast<uint32_t>(hash >> 32) | kLong, static_cast<uint32_t>(hash)};
  }
  std::array<char, kPaddingBytes> padded{};
  term.copy(padded.data(), kShortBytes);
  return short_key(reinterpret_cast<const uint8_t*>(padded.data()), term.size());
}

TermTable::Slot& TermTable::slot_for(std::string_view text, Key key) {
  const size_t mask = slots_.size() - 1;
  for (size_t index = key.hash;; ++index) {
    Slot& slot = slots_[index & mask];
    if (slot.rest == kFree) return slot;
    if (slot.head == key.head && slot.rest == key.rest &&
        (key.rest < kLong || term(slot.number) == text)) {
      return slot;
    }
  }
}

uint32_t TermTable::search_or_add(std::string_view term, Key key) {
  Slot& slot = slot_for(term, key);
  if (slot.rest != kFree) return slot.number;
  slot = {key.head, key.rest, size()};
  bytes_.insert(bytes_.end(), term.begin(), term.end());
  starts_.push_back(bytes_.size());
  if (size_t{size()} * 4 >= slots_.size() * 3) grow();
  return size() - 1;
}

// The old slots go first, since the terms themselves are enough to fill the new. In their order,
// the common terms get their first choice.
void TermTable::grow() {
  const size_t count = 2 * slots_.size();
  slots_ = ScatteredArray<Slot>();
  slots_.resize(count);
  std::array<Key, 64> keys;
  for (uint32_t first = 0; first < size(); first += keys.size()) {
    check_interrupts();
    const uint32_t batch = std::min<uint32_t>(keys.size(), size() - first);
    for (uint32_t i = 0; i < batch; ++i) {
      keys[i] = prepare(term(first + i), starts_[first + i + 1] + kPaddingBytes <= bytes_.size());
    }
    for (uint32_t i = 0; i < batch; ++i) {
      slot_for(term(first + i), keys[i]) = {keys[i].head, keys[i].rest, first + i};
    }
  }
}

std::vector<uint32_t> TermTable::sort() {
  ScatteredArray<Slot> slots = std::move(slots_);
  std::erase_if(slots, [](const Slot& slot) { return slot.rest == kFree; });
  for (Slot& slot : slots) slot.head = __builtin_bswap64(slot.head);
  std::sort(slots.begin(), slots.end(),
            [](const Slot& a, const Slot& b) { return a.head < b.head; });

  // Each term of a tie is fetched once, for its next eight bytes, and not for each comparison.
  for (auto first = slots.begin(), end = first; first != slots.end(); first = end) {
    for (++end; end != slots.end() && end->head == first->head;) ++end;
    if (end - first == 1) continue;
    check_interrupts();
    for (Slot& slot : std::span(first, end)) {
      const std::string_view text = term(slot.number);
      uint64_t next = 0;
      text.copy(reinterpret_cast<char*>(&next), sizeof next, std::min(text.size(), sizeof next));
      slot.head = __builtin_bswap64(next);
    }
    std::sort(first, end, [this](const Slot& a, const Slot& b) {
      if (a.head != b.head) return a.head < b.head;
      check_interrupts();
      return term(a.number) < term(b.number);
    });
  }

  std::vector<uint32_t> numbers(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) numbers[i] = slots[i].number;
  return numbers;
}

size_t TermTable::memory_needed() const {
  return slots_.capacity() * sizeof(Slot) + bytes_.capacity() +
         starts_.capacity() * sizeof(size_t) + size() * sizeof(uint32_t);
}

}  // namespace winnow
