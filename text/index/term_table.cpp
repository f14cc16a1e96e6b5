#include "text/index/term_table.hpp"

#include <algorithm>

#include "columnar/byte_stream.hpp"
#include "columnar/interrupts.hpp"

namespace winnow {
namespace {

constexpr size_t kHeadBytes = sizeof(uint64_t);

// Overlapping loads, because a copy of variable size is a call.
uint64_t head_of(std::string_view term) {
  const uint8_t* const bytes = bytes_of(term).data();
  const size_t size = term.size();
  if (size >= kHeadBytes) return load_unaligned<uint64_t>(bytes);
  if (size >= 4) {
    const uint64_t last = load_unaligned<uint32_t>(bytes + size - 4);
    return load_unaligned<uint32_t>(bytes) | last << 8 * (size - 4);
  }
  if (size == 0) return 0;
  return bytes[0] | uint64_t{bytes[size / 2]} << 8 * (size / 2) |
         uint64_t{bytes[size - 1]} << 8 * (size - 1);
}

uint64_t hash_of(std::string_view term, uint64_t head) {
  if (term.size() > kHeadBytes) return std::hash<std::string_view>{}(term);
  const uint64_t mixed = (head + term.size()) * 0x9E3779B97F4A7C15;
  return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15 >> 32;
}

}  // namespace

TermTable::Slot& TermTable::slot_for(std::string_view text, uint64_t head) {
  const size_t mask = slots_.size() - 1;
  for (size_t index = hash_of(text, head);; ++index) {
    Slot& slot = slots_[index & mask];
    if (slot.number == 0) return slot;
    if (slot.head == head && slot.size == text.size() &&
        (text.size() <= kHeadBytes || term(slot.number - 1) == text)) {
      return slot;
    }
  }
}

uint32_t TermTable::intern(std::string_view term) {
  if (size_t{size()} * 4 >= slots_.size() * 3) grow();
  const uint64_t head = head_of(term);
  Slot& slot = slot_for(term, head);
  if (slot.number == 0) {
    bytes_.insert(bytes_.end(), term.begin(), term.end());
    starts_.push_back(bytes_.size());
    slot = {head, static_cast<uint32_t>(term.size()), size()};
  }
  return slot.number - 1;
}

// The old slots go first, since the terms themselves are enough to fill the new.
void TermTable::grow() {
  const size_t count = std::max<size_t>(64, 2 * slots_.size());
  slots_ = std::vector<Slot>();
  slots_.resize(count);
  for (uint32_t number = 0; number < size(); ++number) {
    if (number % 4096 == 0) check_interrupts();
    const std::string_view text = term(number);
    const uint64_t head = head_of(text);
    slot_for(text, head) = {head, static_cast<uint32_t>(text.size()), number + 1};
  }
}

std::vector<uint32_t> TermTable::sort() {
  std::vector<Slot> slots = std::move(slots_);
  std::erase_if(slots, [](const Slot& slot) { return slot.number == 0; });
  for (Slot& slot : slots) slot.head = __builtin_bswap64(slot.head);
  std::sort(slots.begin(), slots.end(), [this](const Slot& a, const Slot& b) {
    if (a.head != b.head) return a.head < b.head;
    check_interrupts();
    return term(a.number - 1) < term(b.number - 1);
  });

  std::vector<uint32_t> numbers(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) numbers[i] = slots[i].number - 1;
  return numbers;
}

size_t TermTable::memory_needed() const {
  return slots_.capacity() * sizeof(Slot) + bytes_.capacity() +
         starts_.capacity() * sizeof(size_t) + size() * sizeof(uint32_t);
}

}  // namespace winnow
