#include "am/segment/term_set.hpp"

namespace winnow {

size_t TermSet::slot_of(std::string_view term) const {
  size_t at = first_slot_of(term);
  while (slots_[at] != 0 &&
         ByteReader(Bytes(terms_).subspan(slots_[at] - 1)).get_string() != term) {
    at = (at + 1) & (slots_.size() - 1);
  }
  return at;
}

void TermSet::add(std::string_view term) {
  uint32_t& slot = slots_[slot_of(term)];
  if (slot != 0) return;
  slot = static_cast<uint32_t>(terms_.size() + 1);
  size_t length = term.size();
  for (; length >= 0x80; length >>= 7) terms_.push_back(static_cast<uint8_t>(length | 0x80));
  terms_.push_back(static_cast<uint8_t>(length));
  terms_.insert(terms_.end(), bytes_of(term).begin(), bytes_of(term).end());
  if (++size_ * 2 > slots_.size()) grow();
}

void TermSet::grow() {
  const size_t size = slots_.size() * 2;
  slots_ = std::vector<uint32_t>();
  slots_.resize(size);
  for (ByteReader in(terms_); !in.at_end();) {
    const auto place = static_cast<uint32_t>(in.position() - terms_.data() + 1);
    size_t at = first_slot_of(in.get_string());
    while (slots_[at] != 0) at = (at + 1) & (size - 1);
    slots_[at] = place;
  }
}

}  // namespace winnow
