// Floats as consecutive integers in SQL's order: both zeros are 0, and every NaN follows infinity.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace winnow {

template <class Float>
using FloatBits = std::conditional_t<sizeof(Float) == 4, int32_t, int64_t>;

template <class Float>
inline constexpr int64_t kInfinityKey =
    std::bit_cast<FloatBits<Float>>(std::numeric_limits<Float>::infinity());

template <class Float>
inline constexpr int64_t kNanKey = kInfinityKey<Float> + 1;

template <class Float>
int64_t float_key(Float value) {
  if (std::isnan(value)) return kNanKey<Float>;
  const int64_t magnitude = std::bit_cast<FloatBits<Float>>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

template <class Float>
Float float_from_key(int64_t key) {
  if (key > kInfinityKey<Float> || key < -kInfinityKey<Float>) {
    return std::numeric_limits<Float>::quiet_NaN();
  }
  const auto magnitude = std::bit_cast<Float>(static_cast<FloatBits<Float>>(key < 0 ? -key : key));
  return key < 0 ? -magnitude : magnitude;
}

}  // namespace winnow
