// Searches sorted keys by guessing a position from the key's value.
//
// A mispredicted branch costs as much as several probes. So each branch here depends on the array
// rather than the key, or nearly always goes one way, and the rest is conditional moves.
#pragma once

#include <algorithm>
#include <cstdint>

namespace winnow {
namespace detail {

// Searches `count` keys from `low` with three probes a step, none of which waits for another.
template <class KeyAt>
uint32_t search_by_quarters(uint32_t low, uint32_t count, uint32_t key, KeyAt key_at) {
  const auto advance = [&](uint32_t from, uint32_t to) { return key_at(to) <= key ? to : from; };
  for (; count >= 4; count -= count / 4 * 3) {
    const uint32_t quarter = count / 4;
    low = advance(advance(advance(low, low + quarter), low + 2 * quarter), low + 3 * quarter);
  }
  return count == 1 ? low : advance(advance(low, low + 1), low + count - 1);
}

}  // namespace detail

// The last position in [0, count) whose key is at most `key`, or 0 if there is none. Unsorted keys,
// as from a damaged page, give some position in range.
template <class KeyAt>
uint32_t interpolation_search(uint32_t count, uint32_t key, KeyAt key_at) {
  constexpr uint32_t kWindow = 16;
  const uint32_t last = count - 1;
  const uint32_t first_key = key_at(0);
  const uint32_t span = key_at(last) - first_key;
  if (const uint32_t place = key - first_key; span == last && place < last) {
    if (key_at(place) == key && key_at(place + 1) > key) return place;
  }
  if (count <= 4 * kWindow || span == 0) return detail::search_by_quarters(0, count, key, key_at);

  // How many positions apart two keys would be if all lay on a line.
  const uint64_t slope = (uint64_t{last} << 32) / span;
  const auto distance = [slope](uint32_t from, uint32_t to) {
    return static_cast<int64_t>((uint64_t{to} - from) * slope) >> 32;
  };

  // Guessing pays if the middle key lies about as near the line as it would among random keys, and
  // its neighbours climb at about the line's pace.
  const uint32_t middle = last / 2;
  const int64_t drift = distance(first_key, key_at(middle)) - middle;
  const int64_t pace = distance(key_at(middle), key_at(middle + kWindow));
  if (drift * drift <= 2 * int64_t{count} && pace > kWindow / 2 && pace < 2 * kWindow) {
    // Each correction leaves about the square root of the error.
    int64_t guess = distance(first_key, key);
    for (uint32_t reach = count; reach > 8 * kWindow; reach /= kWindow) {
      guess = std::clamp<int64_t>(guess, 0, last);
      guess += distance(key_at(guess), key);
    }
    const uint32_t low = std::clamp<int64_t>(guess + 1 - kWindow / 2, 0, count - kWindow);
    const uint32_t high = low + kWindow - 1;
    const bool below = (key < key_at(low)) & (low > 0);
    const bool above = (key >= key_at(high)) & (high < last);
    if (!below && !above) return detail::search_by_quarters(low, kWindow, key, key_at);
  }
  return detail::search_by_quarters(0, count, key, key_at);
}

}  // namespace winnow
