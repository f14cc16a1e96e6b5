// What a kernel source includes: xsimd's vectors for the instruction set being compiled, and the
// few operations across lanes that xsimd 8 lacks. Each of those has a portable form, so a new
// instruction set works before it is tuned.
//
// The build defines WINNOW_SET, the set's namespace, and unless it is scalar WINNOW_ARCH.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef WINNOW_ARCH
#include <xsimd/xsimd.hpp>
#endif

// Of an inline function that several files emit, the linker keeps any one copy, and a copy with
// wide instructions would crash older processors. So a kernel inlines everything that it calls.
#define WINNOW_KERNEL [[gnu::flatten]]

#ifdef WINNOW_ARCH
namespace winnow::WINNOW_SET {

template <class T>
using Batch = xsimd::batch<T, xsimd::WINNOW_ARCH>;

using Lanes = Batch<uint32_t>;
inline constexpr unsigned kLanes = Lanes::size;

// Lane i takes four bytes from in[offsets[i]]. Each quartet of lanes must start within
// 16 bytes of its first; bytes past those 16 are arbitrary.
#if defined(__SSE4_2__) && !defined(__AVX512F__)
class ByteGather {
 public:
  explicit ByteGather(const uint32_t* offsets) : low_(offsets[0]), high_(offsets[kLanes - 4]) {
    const Lanes lanes = Lanes::load_unaligned(offsets);
#ifdef __AVX2__
    const Lanes within = lanes - Lanes(_mm256_shuffle_epi32(lanes, 0));
#else
    const Lanes within = lanes - Lanes(_mm_shuffle_epi32(lanes, 0));
#endif
    pattern_ = within * Lanes(0x01010101) + Lanes(0x03020100);
  }

  Lanes operator()(const uint8_t* in) const {
    const __m128i low = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + low_));
#ifdef __AVX2__
    const __m128i high = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + high_));
    return _mm256_shuffle_epi8(_mm256_set_m128i(high, low), pattern_);
#else
    return _mm_shuffle_epi8(low, pattern_);
#endif
  }

 private:
  uint32_t low_;
  [[maybe_unused]] uint32_t high_;
  Lanes pattern_;
};
#elif defined(__aarch64__)
class ByteGather {
 public:
  explicit ByteGather(const uint32_t* offsets)
      : first_(offsets[0]),
        pattern_((Lanes::load_unaligned(offsets) - Lanes(first_)) * Lanes(0x01010101) +
                 Lanes(0x03020100)) {}

  Lanes operator()(const uint8_t* in) const {
    return vreinterpretq_u32_u8(vqtbl1q_u8(vld1q_u8(in + first_), vreinterpretq_u8_u32(pattern_)));
  }

 private:
  uint32_t first_;
  Lanes pattern_;
};
#else
class ByteGather {
 public:
  explicit ByteGather(const uint32_t* offsets) : offsets_(offsets) {}

  Lanes operator()(const uint8_t* in) const {
    uint32_t lanes[kLanes];
    for (unsigned i = 0; i < kLanes; ++i) std::memcpy(&lanes[i], in + offsets_[i], 4);
    return Lanes::load_unaligned(lanes);
  }

 private:
  const uint32_t* offsets_;
};
#endif

// For a count that is not a constant. On NEON, xsimd would compare it with each possible one.
#ifdef __aarch64__
inline Lanes shift_left(Lanes x, int count) { return vshlq_u32(x, vdupq_n_s32(count)); }
inline Lanes shift_right(Lanes x, int count) { return shift_left(x, -count); }
#else
inline Lanes shift_left(Lanes x, int count) { return x << count; }
inline Lanes shift_right(Lanes x, int count) { return x >> count; }
#endif

// Bit i is lane i.
inline uint32_t to_bits(Lanes::batch_bool_type lanes) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  return static_cast<uint32_t>(_mm256_movemask_ps(_mm256_castsi256_ps(lanes)));
#elif defined(__SSE4_2__) && !defined(__AVX__)
  return static_cast<uint32_t>(_mm_movemask_ps(_mm_castsi128_ps(lanes)));
#elif defined(__aarch64__)
  return vaddvq_u32(vandq_u32(lanes, uint32x4_t{1, 2, 4, 8}));
#else
  uint32_t weights[kLanes];
  for (unsigned i = 0; i < kLanes; ++i) weights[i] = 1U << i;
  xsimd::select(lanes, Lanes::load_unaligned(weights), Lanes(0)).store_unaligned(weights);
  uint32_t bits = 0;
  for (const uint32_t weight : weights) bits |= weight;
  return bits;
#endif
}

// Each lane becomes the sum of itself and those before it.
inline Lanes prefix_sums(Lanes x) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  x += Lanes(_mm256_slli_si256(x, 4));
  x += Lanes(_mm256_slli_si256(x, 8));
  const __m256i totals = _mm256_shuffle_epi32(x, 0xFF);
  return x + Lanes(_mm256_permute2x128_si256(totals, totals, 0x08));
#elif defined(__SSE4_2__) && !defined(__AVX__)
  x += Lanes(_mm_slli_si128(x, 4));
  return x + Lanes(_mm_slli_si128(x, 8));
#elif defined(__aarch64__)
  x += Lanes(vextq_u32(Lanes(0), x, 3));
  return x + Lanes(vextq_u32(Lanes(0), x, 2));
#else
  uint32_t lanes[kLanes];
  x.store_unaligned(lanes);
  for (unsigned i = 1; i < kLanes; ++i) lanes[i] += lanes[i - 1];
  return Lanes::load_unaligned(lanes);
#endif
}

inline Lanes broadcast_last(Lanes x) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  return _mm256_permutevar8x32_epi32(x, _mm256_set1_epi32(7));
#elif defined(__SSE4_2__) && !defined(__AVX__)
  return _mm_shuffle_epi32(x, 0xFF);
#elif defined(__aarch64__)
  return vdupq_laneq_u32(x, 3);
#else
  uint32_t lanes[kLanes];
  x.store_unaligned(lanes);
  return Lanes(lanes[kLanes - 1]);
#endif
}

}  // namespace winnow::WINNOW_SET
#endif
