#include "text/index/impacts_builder.hpp"

#include "text/index/norm.hpp"

namespace winnow {

ImpactsBuilder::ImpactsBuilder(float average_length) : average_length_(average_length) {
  lowest_norm_.fill(kUnseen);
}

Impacts ImpactsBuilder::finish(ImpactsBuilder* wider) {
  struct Pair {
    uint8_t frequency;
    uint8_t norm;
  };

  // The pairs that no other beats on both counts, by falling frequency and so by falling norm.
  std::array<Pair, 256> pairs;
  size_t count = 0;
  uint16_t lowest = kUnseen;
  for (; highest_frequency_ > 0; --highest_frequency_) {
    const uint16_t norm = std::exchange(lowest_norm_[highest_frequency_], kUnseen);
    if (norm >= lowest) continue;
    lowest = norm;
    if (wider != nullptr) wider->add(highest_frequency_, static_cast<uint8_t>(norm));
    pairs[count++] = {static_cast<uint8_t>(highest_frequency_), static_cast<uint8_t>(norm)};
  }
  if (count == 0) return {};

  // Two neighbours give way to the pair that has the best of each. Take the two for which that pair
  // scores least at BM25's usual b.
  const auto joined_score = [&](size_t i) {
    const auto length = static_cast<float>(length_of_norm(pairs[i + 1].norm));
    return static_cast<float>(pairs[i].frequency) / (average_length_ + 3 * length);
  };
  for (; count > Impacts::kPairs; --count) {
    size_t best = 0;
    for (size_t i = 1; i + 1 < count; ++i) {
      if (joined_score(i) < joined_score(best)) best = i;
    }
    pairs[best].norm = pairs[best + 1].norm;
    std::copy(pairs.begin() + best + 2, pairs.begin() + count, pairs.begin() + best + 1);
  }

  Impacts impacts;
  for (size_t i = 0; i < Impacts::kPairs; ++i) {
    const Pair pair = pairs[std::min(i, count - 1)];
    impacts.frequencies[i] = pair.frequency;
    impacts.norms[i] = pair.norm;
  }
  return impacts;
}

}  // namespace winnow
