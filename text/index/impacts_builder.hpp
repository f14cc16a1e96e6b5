// Finds the Impacts of some postings.
#pragma once

#include <algorithm>
#include <array>

#include "text/index/posting_format.hpp"

namespace winnow {

class ImpactsBuilder {
 public:
  // The bounds hold for any average length, and are tightest near this one.
  explicit ImpactsBuilder(float average_length);

  void add(uint32_t frequency, uint8_t norm) {
    frequency = std::min<uint32_t>(frequency, Impacts::kAnyFrequency);
    lowest_norm_[frequency] = std::min<uint16_t>(lowest_norm_[frequency], norm);
    highest_frequency_ = std::max(highest_frequency_, frequency);
  }

  // Leaves the builder empty. `wider` is given its postings, or those of them that matter.
  Impacts finish(ImpactsBuilder* wider = nullptr);

 private:
  static constexpr uint16_t kUnseen = 256;

  float average_length_;
  std::array<uint16_t, 256> lowest_norm_;  // by frequency
  uint32_t highest_frequency_ = 0;
};

}  // namespace winnow
