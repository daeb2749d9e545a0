// Vectors of the native width, on the compiler's vector extensions.
// Every intrinsic is here or in another simd_*.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "support/types.hpp"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

// With sanitizers, the inlined kernels take minutes to compile.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define GAMETE_INLINE_LAMBDA
#else
#define GAMETE_INLINE_LAMBDA __attribute__((always_inline))
#endif
#define GAMETE_INLINE inline GAMETE_INLINE_LAMBDA

namespace gamete {

#if defined(__AVX512F__)
inline constexpr size_t kLanes = 8;
#elif defined(__AVX2__)
inline constexpr size_t kLanes = 4;
#else
inline constexpr size_t kLanes = 2;
#endif

using U64 = u64 __attribute__((vector_size(8 * kLanes)));
using F64 = double __attribute__((vector_size(8 * kLanes)));
using U32 = u32 __attribute__((vector_size(8 * kLanes)));
using I32 = int __attribute__((vector_size(8 * kLanes)));
using U16 = u16 __attribute__((vector_size(8 * kLanes)));
using U8 = u8 __attribute__((vector_size(8 * kLanes)));
using Mask = decltype(F64{} < F64{});

template <class V = U64>
GAMETE_INLINE V load(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
GAMETE_INLINE void store(void* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

GAMETE_INLINE U64 splat(u64 value) { return U64{} + value; }
GAMETE_INLINE F64 splat(double value) { return value - F64{}; }

template <class V, class Value>
GAMETE_INLINE V by_lane(Value value) {
  return [&]<size_t... kLane>(std::index_sequence<kLane...>) GAMETE_INLINE_LAMBDA {
    return V{value(kLane)...};
  }(std::make_index_sequence<kLanes>());
}

GAMETE_INLINE U64 lane_numbers() {
  return by_lane<U64>([](size_t lane) GAMETE_INLINE_LAMBDA { return lane; });
}

// For values below 2^63, where the signed comparison that AVX2 has will do.
GAMETE_INLINE Mask less(U64 a, U64 b) { return (Mask)a < (Mask)b; }

// Reads no further than `count` lanes; the others take `fill`.
template <class V = U64>
GAMETE_INLINE V load_first(const void* from, size_t count, V fill = V{}) {
  if (count >= kLanes) return load<V>(from);
#if defined(__AVX512F__)
  const auto lanes = static_cast<__mmask8>(_bzhi_u32(255, u32(count)));
  return (V)_mm512_mask_loadu_epi64((__m512i)fill, lanes, from);
#elif defined(__AVX2__)
  const Mask lanes = less(lane_numbers(), splat(count));
  return lanes ? (V)_mm256_maskload_epi64((const long long*)from, (__m256i)lanes) : fill;
#else
  return (V)U64{count ? load<u64>(from) : ((U64)fill)[0], ((U64)fill)[1]};
#endif
}

template <class V>
GAMETE_INLINE void store_first(void* to, V value, size_t count) {
  if (count >= kLanes) return store(to, value);
#if defined(__AVX512F__)
  const auto lanes = static_cast<__mmask8>(_bzhi_u32(255, u32(count)));
  _mm512_mask_storeu_epi64(to, lanes, (__m512i)value);
#else
  for (size_t i = 0; i + 1 < kLanes; ++i) {
    if (i < count) store(static_cast<u64*>(to) + i, value[i]);
  }
#endif
}

// From kLanes narrower integers.
template <class Narrow>
GAMETE_INLINE U64 load_widened(const void* from) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (sizeof(Narrow) == 4) return (U64)_mm256_cvtepu32_epi64(load<__m128i>(from));
  return (U64)_mm256_cvtepu16_epi64(_mm_cvtsi64_si128(load<i64>(from)));
#else
  typedef Narrow Narrows __attribute__((vector_size(sizeof(Narrow) * kLanes)));
  return __builtin_convertvector(load<Narrows>(from), U64);
#endif
}

// A bit per lane.
GAMETE_INLINE unsigned bits_of(Mask mask) {
#if defined(__AVX512F__)
  return _mm512_movepi64_mask((__m512i)mask);
#elif defined(__AVX2__)
  return unsigned(_mm256_movemask_pd((__m256d)mask));
#else
  return unsigned((mask[0] & 1) | (mask[1] & 2));
#endif
}

GAMETE_INLINE bool any(U64 value) {
#if defined(__AVX512F__)
  return _mm512_test_epi64_mask((__m512i)value, (__m512i)value) != 0;
#else
  return bits_of(value != 0) != 0;
#endif
}

#if defined(__AVX2__) && !defined(__AVX512F__)
// For each choice of kCount items in a vector, the 32-bit lanes of the chosen ones, in order.
template <size_t kCount>
alignas(32) inline constexpr auto kPackings = [] {
  std::array<std::array<u32, 8>, 1 << kCount> packings{};
  for (u32 keep = 0; keep < packings.size(); ++keep) {
    for (u32 lane = 0, next = 0; lane < 8; ++lane) {
      if (keep >> lane * kCount / 8 & 1) packings[keep][next++] = lane;
    }
  }
  return packings;
}();

template <size_t kCount>
GAMETE_INLINE __m256i compress(__m256i items, unsigned keep) {
  return _mm256_permutevar8x32_epi32(items, load<__m256i>(&kPackings<kCount>[keep]));
}
#endif

// Stores the lanes named in `keep` side by side. May write a whole vector.
template <class V>
GAMETE_INLINE void store_kept(void* to, V value, unsigned keep) {
#if defined(__AVX512F__)
  store(to, _mm512_maskz_compress_epi64(static_cast<__mmask8>(keep), (__m512i)value));
#elif defined(__AVX2__)
  store(to, compress<kLanes>((__m256i)value, keep));
#else
  auto* next = static_cast<u64*>(to);
  for (size_t i = 0; i < kLanes; ++i) {
    store(next, value[i]);
    next += keep >> i & 1;
  }
#endif
}

// Any bitwise function of three vectors is one AVX-512 instruction, which compilers often miss.
template <class Function>
GAMETE_INLINE U64 logic(U64 a, U64 b, U64 c, Function) {
#if defined(__AVX512F__)
  constexpr int kTruthTable = Function{}(0xF0, 0xCC, 0xAA) & 0xFF;
  return (U64)_mm512_ternarylogic_epi64((__m512i)a, (__m512i)b, (__m512i)c, kTruthTable);
#else
  return Function{}(a, b, c);
#endif
}

// The expression names its three inputs a, b and c.
#define GAMETE_LOGIC(first, second, third, expression) \
  logic(first, second, third, [](auto a, auto b, [[maybe_unused]] auto c) { return expression; })

// Bit by bit: `yes` where `choice` is set, else `no`.
GAMETE_INLINE U64 choose(U64 choice, U64 yes, U64 no) {
  return GAMETE_LOGIC(no, choice, yes, a ^ (b & (c ^ a)));
}

// Has the value computed by this point. Left alone, compilers put off long expressions to their
// last use, and spill every input on the way.
GAMETE_INLINE U64 pinned(U64 value) {
#if defined(__SSE2__)
  asm volatile("" : "+v"(value));
#endif
  return value;
}

// Hides a word's origin. What a pointer points to is then read in place, not hoisted and spilled.
template <class Word>
GAMETE_INLINE Word opaque(Word word) {
  asm volatile("" : "+r"(word));
  return word;
}

// The full product of the low halves.
GAMETE_INLINE u64 multiply_halves(u64 a, u64 b) { return u64{u32(a)} * u32(b); }
GAMETE_INLINE U64 multiply_halves(U64 a, U64 b) {
#if defined(__AVX512F__)
  return (U64)_mm512_maskz_mul_epu32(255, (__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
  return (U64)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
  return (U64)_mm_mul_epu32((__m128i)a, (__m128i)b);
#else
  return (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF);
#endif
}

// The low 64 bits of the product.
GAMETE_INLINE u64 multiply(u64 x, u64 factor) { return x * factor; }
GAMETE_INLINE U64 multiply(U64 x, u64 factor) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  // A shift fewer than compilers use: a 32-bit product takes the top half of `x` where it lies.
  const auto top = (U64)_mm256_mullo_epi32((__m256i)x, (__m256i)splat(factor << 32));
  return multiply_halves(x, splat(factor)) + top + (multiply_halves(x, splat(factor >> 32)) << 32);
#else
  return x * factor;
#endif
}

#if defined(__AVX2__)
// Each byte of `index`, below 16, names a byte of a table given as two words.
GAMETE_INLINE U64 look_up_bytes(u64 low, u64 high, U64 index) {
  const U64 table = low + (lane_numbers() & 1) * (high - low);
#if defined(__AVX512F__)
  return (U64)_mm512_shuffle_epi8((__m512i)table, (__m512i)index);
#else
  return (U64)_mm256_shuffle_epi8((__m256i)table, (__m256i)index);
#endif
}
#endif

inline constexpr u64 kNibbles = 0x0F0F0F0F0F0F0F0F;

GAMETE_INLINE U64 reverse_bits(U64 x) {
#if defined(__AVX2__)
  constexpr u64 kLow = 0x0E060A020C040800, kHigh = 0x0F070B030D050901;
  const auto bytes = (U8)(look_up_bytes(kLow << 4, kHigh << 4, x & kNibbles) |
                          look_up_bytes(kLow, kHigh, x >> 4 & kNibbles));
  return [&]<size_t... kByte>(std::index_sequence<kByte...>) GAMETE_INLINE_LAMBDA {
    return (U64)__builtin_shufflevector(bytes, bytes, (kByte ^ 7)...);
  }(std::make_index_sequence<sizeof bytes>());
#else
  const auto swap = [&](u64 evens, int width) { x = choose(splat(evens), x >> width, x << width); };
  swap(0x5555555555555555, 1);
  swap(0x3333333333333333, 2);
  swap(kNibbles, 4);
  return by_lane<U64>([&](size_t lane) { return __builtin_bswap64(x[lane]); });
#endif
}

#if defined(__AVX2__)
// The set bits of the numbers 0 to 15, as a table for `look_up_bytes`.
inline constexpr u64 kLowCounts = 0x0302020102010100, kHighCounts = 0x0403030203020201;
#endif

// The set bits of each byte.
GAMETE_INLINE U64 popcount_bytes(U64 x) {
#if defined(__AVX2__)
  return look_up_bytes(kLowCounts, kHighCounts, x & kNibbles) +
         look_up_bytes(kLowCounts, kHighCounts, x >> 4 & kNibbles);
#else
  x -= x >> 1 & 0x5555555555555555;
  x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
  return (x + (x >> 4)) & kNibbles;
#endif
}

GAMETE_INLINE U64 popcount(U64 x) {
#if defined(__AVX512F__)
  return (U64)_mm512_sad_epu8((__m512i)popcount_bytes(x), __m512i{});
#elif defined(__AVX2__)
  // The difference of 4 + a and 4 - b is a + b, which saves the addition.
  constexpr u64 kFours = 0x0404040404040404;
  const U64 above = look_up_bytes(kFours + kLowCounts, kFours + kHighCounts, x & kNibbles);
  const U64 under = look_up_bytes(kFours - kLowCounts, kFours - kHighCounts, x >> 4 & kNibbles);
  return (U64)_mm256_sad_epu8((__m256i)above, (__m256i)under);
#else
  x = popcount_bytes(x);
  x += x >> 8;
  x += x >> 16;
  return (x + (x >> 32)) & 0x7F;
#endif
}

// Lanes i and i + 4, then i + 2, then i + 1: the same order at any width.
template <class V, class Combine>
GAMETE_INLINE auto fold(V x, Combine combine) {
#if defined(__AVX512F__)
  x = combine(x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
  x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
  x = combine(x, __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6));
#elif defined(__AVX2__)
  x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1));
  x = combine(x, __builtin_shufflevector(x, x, 1, 0, 3, 2));
#else
  x = combine(x, __builtin_shufflevector(x, x, 1, 0));
#endif
  return x[0] + 0;
}

template <class V>
GAMETE_INLINE auto sum(V x) {
  return fold(x, [](V a, V b) { return a + b; });
}

// `a` only where it is strictly beyond `b`, so a NaN in `a` gives `b`.
GAMETE_INLINE F64 min(F64 a, F64 b) {
#if defined(__AVX512F__)
  return _mm512_maskz_min_pd(255, a, b);
#else
  return a < b ? a : b;
#endif
}

GAMETE_INLINE F64 max(F64 a, F64 b) {
#if defined(__AVX512F__)
  return _mm512_maskz_max_pd(255, a, b);
#else
  return a > b ? a : b;
#endif
}

GAMETE_INLINE F64 square_root(F64 x) {
  for (size_t i = 0; i < kLanes; ++i) x[i] = __builtin_sqrt(x[i]);
  return x;
}

// By single loads: the gather instructions are slower on most processors that have them.
template <class V = U64>
GAMETE_INLINE V gather(const void* values, const U64& index) {
  // Quickest for an index that was stored a while ago, and can be read back lane by lane.
  const auto* const place = reinterpret_cast<const u64*>(opaque(&index));
  return (V)by_lane<U64>([&](size_t lane) GAMETE_INLINE_LAMBDA {
    return load<u64>(static_cast<const u64*>(values) + load<u64>(place + lane));
  });
}

// In a table of 16, by the low four bits of each index.
GAMETE_INLINE U32 look_up(const u32* table, U32 index) {
#if defined(__AVX512F__)
  return (U32)_mm512_maskz_permutexvar_epi32(0xFFFF, (__m512i)index, load<__m512i>(table));
#elif defined(__AVX2__)
  const auto half = [&](size_t first) {
    return _mm256_permutevar8x32_ps(load<__m256>(table + first), (__m256i)index);
  };
  return (U32)_mm256_blendv_ps(half(0), half(8), (__m256)(index << 28));
#else
  return U32{table[index[0] & 15], table[index[1] & 15], table[index[2] & 15],
             table[index[3] & 15]};
#endif
}

// Repeated look-ups in an array: one shuffle each where it fits in two AVX-512 registers.
template <class V>
class Table {
 public:
#if defined(__AVX512F__)
  GAMETE_INLINE Table(const void* values, size_t size)
      : values_(values),
        in_registers_(size <= 2 * kLanes),
        low_(load_first(values, size)),
        high_(size > kLanes ? load_first(static_cast<const u64*>(values) + kLanes, size - kLanes)
                            : U64{}) {}

  GAMETE_INLINE V operator[](const U64& index) const {
    if (!in_registers_) return gather<V>(values_, index);
    return (V)_mm512_permutex2var_epi64((__m512i)low_, (__m512i)index, (__m512i)high_);
  }
#else
  Table(const void* values, size_t) : values_(values) {}
  GAMETE_INLINE V operator[](const U64& index) const { return gather<V>(values_, index); }
#endif

 private:
  const void* values_;
#if defined(__AVX512F__)
  bool in_registers_;
  U64 low_, high_;
#endif
};

}  // namespace gamete
