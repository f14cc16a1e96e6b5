// Searches sorted keys by guessing a position from the key's value.
#pragma once

#include <cstdint>

namespace winnow {

// The last position in [0, count) whose key is at most `key`, where key_at(0) is. Evenly spread
// keys take one or two guesses. Others fall back to binary search, which bounds the cost. Unsorted
// keys, as from a damaged page, give some position in range.
template <class KeyAt>
uint32_t interpolation_search(uint32_t count, uint32_t key, KeyAt key_at) {
  constexpr int kGuesses = 2;
  uint32_t low = 0;
  uint32_t high = count - 1;
  uint32_t low_key = key_at(low);
  uint32_t high_key = key_at(high);
  if (high_key <= key) return high;

  // From here on, low_key <= key < high_key.
  for (int i = 0; i < kGuesses && high - low > 1 && low_key <= key; ++i) {
    const uint32_t guess =
        low + static_cast<uint32_t>(uint64_t{key - low_key} * (high - low) / (high_key - low_key));
    const uint32_t guess_key = key_at(guess);
    const uint32_t next_key = key_at(guess + 1);
    if (guess_key > key) {
      high = guess;
      high_key = guess_key;
    } else if (next_key > key) {
      return guess;
    } else {
      low = guess + 1;
      low_key = next_key;
    }
  }

  for (uint32_t left = high - low; left > 1; left -= left / 2) {
    low += key_at(low + left / 2) <= key ? left / 2 : 0;
  }
  return low;
}

}  // namespace winnow
