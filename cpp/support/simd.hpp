// Vectors of the native width, on the compiler's vector extensions. Every intrinsic is here.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/types.hpp"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

#define GAMETE_INLINE inline __attribute__((always_inline))
#define GAMETE_INLINE_LAMBDA __attribute__((always_inline))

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
using U16 = u16 __attribute__((vector_size(8 * kLanes)));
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

GAMETE_INLINE U64 lane_numbers() {
  return []<size_t... kLane>(std::index_sequence<kLane...>)
             GAMETE_INLINE_LAMBDA { return U64{kLane...}; }(std::make_index_sequence<kLanes>());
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

// Stores the lanes named in `keep` side by side. May write a whole vector.
template <class V>
GAMETE_INLINE void store_kept(void* to, V value, unsigned keep) {
#if defined(__AVX512F__)
  store(to, _mm512_maskz_compress_epi64(static_cast<__mmask8>(keep), (__m512i)value));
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

// Hides a pointer's origin, so that what it points to is read in place, not hoisted and spilled.
template <class T>
GAMETE_INLINE T* opaque(T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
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

// The set bits of each byte.
GAMETE_INLINE U64 popcount_bytes(U64 x) {
  constexpr u64 kNibbles = 0x0F0F0F0F0F0F0F0F;
#if defined(__AVX2__)
  const U64 counts = 0x0302020102010100 + (lane_numbers() & 1) * 0x0101010101010101;
  const auto count = [&](U64 nibbles) {
#if defined(__AVX512F__)
    return (U64)_mm512_shuffle_epi8((__m512i)counts, (__m512i)nibbles);
#else
    return (U64)_mm256_shuffle_epi8((__m256i)counts, (__m256i)nibbles);
#endif
  };
  return count(x & kNibbles) + count(x >> 4 & kNibbles);
#else
  x -= x >> 1 & 0x5555555555555555;
  x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
  return (x + (x >> 4)) & kNibbles;
#endif
}

GAMETE_INLINE U64 popcount(U64 x) {
  x = popcount_bytes(x);
#if defined(__AVX512F__)
  return (U64)_mm512_sad_epu8((__m512i)x, __m512i{});
#elif defined(__AVX2__)
  return (U64)_mm256_sad_epu8((__m256i)x, __m256i{});
#else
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

// Folds the 32-bit lanes of each of 2 * kLanes vectors into one lane of the result. Sharing the
// shuffles makes this a quarter of the work of folding each alone.
template <size_t kCount = 2 * kLanes, class Combine>
GAMETE_INLINE U32 fold_each(const U32* vectors, Combine combine) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    const U32 a = fold_each<kCount / 2>(vectors, combine),
              b = fold_each<kCount / 2>(vectors + kCount / 2, combine);
    return [&]<size_t... kLane>(std::index_sequence<kLane...>) GAMETE_INLINE_LAMBDA {
      return combine(__builtin_shufflevector(a, b, 2 * kLane...),
                     __builtin_shufflevector(a, b, (2 * kLane + 1)...));
    }(std::make_index_sequence<2 * kLanes>());
  }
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
  return [&]<size_t... kLane>(std::index_sequence<kLane...>) GAMETE_INLINE_LAMBDA {
    return (V)U64{load<u64>(static_cast<const u64*>(values) + load<u64>(place + kLane))...};
  }(std::make_index_sequence<kLanes>());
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

// Up to 64 bytes to a bit each, set where the byte is not zero.
GAMETE_INLINE u64 bytes_to_bits(const u8* bytes, size_t count) {
#if defined(__AVX512F__)
  const __m512i found = _mm512_maskz_loadu_epi8(low_bits(count), bytes);
  return _mm512_test_epi8_mask(found, found);
#else
  u64 bits = 0;
  size_t done = 0;
#if defined(__AVX2__)
  for (; done + 32 <= count; done += 32) {
    const __m256i zeros = _mm256_cmpeq_epi8(load<__m256i>(bytes + done), __m256i{});
    bits |= u64{~u32(_mm256_movemask_epi8(zeros))} << done;
  }
#endif
  for (; done + 8 <= count; done += 8) {
    constexpr u64 kLow7 = 0x7F7F7F7F7F7F7F7F;
    const u64 eight = load<u64>(bytes + done);
    const u64 tops = (((eight & kLow7) + kLow7) | eight) & ~kLow7;
    bits |= tops * 0x0002040810204081 >> 56 << done;
  }
  for (; done < count; ++done) bits |= u64{bytes[done] != 0} << done;
  return bits;
#endif
}

GAMETE_INLINE void bits_to_bytes(u64 bits, u8* bytes, size_t count) {
#if defined(__AVX512F__)
  _mm512_mask_storeu_epi8(bytes, low_bits(count), _mm512_maskz_set1_epi8(bits, 1));
#else
  constexpr u64 kOnes = 0x0101010101010101, kDiagonal = 0x8040201008040201;
  size_t done = 0;
#if defined(__AVX2__)
  for (; done + 32 <= count; done += 32) {
    const __m256i spread = _mm256_shuffle_epi8(_mm256_set1_epi32(int(bits >> done)),
                                               (__m256i)(lane_numbers() * kOnes));
    store(bytes + done, _mm256_min_epu8((__m256i)((U64)spread & kDiagonal), (__m256i)splat(kOnes)));
  }
#endif
  for (; done + 8 <= count; done += 8) {
    store(bytes + done, (((bits >> done & 255) * kOnes & kDiagonal) + 127 * kOnes) >> 7 & kOnes);
  }
  for (; done < count; ++done) bytes[done] = bits >> done & 1;
#endif
}

// Copies the 32-bit items, all below `limit`, whose byte in `marks` is 0, and counts them. Both
// `marks` and `to` need a spare vector at their end.
GAMETE_INLINE size_t copy_unmarked(const void* from, size_t count, const u8* marks,
                                   [[maybe_unused]] size_t limit, u32* to) {
  const auto* items = static_cast<const u32*>(from);
  size_t copied = 0;
#if defined(__AVX512F__)
  // Up to 128 marks fit in two registers, where a shuffle finds them faster than a gather.
  const bool few = limit <= 128;
  const __m512i low = load<__m512i>(marks),
                high = few && limit > 64 ? load<__m512i>(marks + 64) : low;
  for (size_t i = 0; i < count; i += 16) {
    const auto lanes = static_cast<__mmask16>(low_bits(count - i));
    const __m512i some = _mm512_maskz_loadu_epi32(lanes, items + i);
    const __m512i found =
        few ? (__m512i)((U32)_mm512_permutex2var_epi32(low, (__m512i)((U32)some >> 2), high) >>
                        ((U32)some << 3 & 31))
            : _mm512_mask_i32gather_epi32(__m512i{}, lanes, some, marks, 1);
    const __mmask16 keep = _mm512_mask_testn_epi32_mask(lanes, found, _mm512_set1_epi32(255));
    store(to + copied, _mm512_maskz_compress_epi32(keep, some));
    copied += size_t(std::popcount(keep));
  }
#else
  for (size_t i = 0; i < count; ++i) {
    const u32 item = load<u32>(items + i);
    to[copied] = item;
    copied += marks[item] == 0;
  }
#endif
  return copied;
}

// Reverses 32-bit items in place.
GAMETE_INLINE void reverse_items(void* first, size_t count) {
  auto* items = static_cast<u32*>(first);
#if defined(__AVX512F__)
  const U32 places{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  for (; count > 1; items += 16, count -= std::min<size_t>(count, 32)) {
    // The two ends overlap once they meet, and then write the same items.
    const auto taken = u32(std::min<size_t>(count, 16));
    const auto lanes = static_cast<__mmask16>(_bzhi_u32(0xFFFF, taken));
    const auto mirrored = [&](const u32* from) {
      return _mm512_maskz_permutexvar_epi32(lanes, (__m512i)(taken - 1 - places),
                                            _mm512_maskz_loadu_epi32(lanes, from));
    };
    const __m512i front = mirrored(items), back = mirrored(items + count - taken);
    _mm512_mask_storeu_epi32(items, lanes, back);
    _mm512_mask_storeu_epi32(items + count - taken, lanes, front);
  }
#else
  for (size_t i = 0; i < count / 2; ++i) {
    const u32 front = load<u32>(items + i);
    store(items + i, load<u32>(items + count - 1 - i));
    store(items + count - 1 - i, front);
  }
#endif
}

// Calls body(i, lanes) along `count` words. In all but the last call, `lanes` is a constant.
template <class Body>
GAMETE_INLINE void by_vectors(size_t count, Body body) {
  size_t i = 0;
#pragma GCC unroll 1
  for (; i + kLanes <= count; i += kLanes) body(i, kLanes);
  if (i < count) body(i, count % kLanes);
}

// Short rows are the common case, and a call to memcpy costs more than they do.
GAMETE_INLINE void copy_words(void* to, const void* from, size_t count) {
  auto* target = static_cast<u8*>(to);
  const auto* source = static_cast<const u8*>(from);
  if (count == 1) return store(target, load<u64>(source));
  if (count > 256) return static_cast<void>(std::memcpy(to, from, 8 * count));
  by_vectors(count, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
    store_first(target + 8 * i, pinned(load_first(source + 8 * i, lanes)), lanes);
  });
}

// As copy_words, with zeros up to a whole vector.
GAMETE_INLINE void copy_padded(u64* to, const u64* from, size_t count) {
  by_vectors(count, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
    store(to + i, pinned(load_first(from + i, lanes)));
  });
}

GAMETE_INLINE bool same_words(const u64* a, const u64* b, size_t count) {
  if (count == 1) return *a == *b;
  // An early exit is a branch that is hard to predict, so only long rows take one.
  if (count > 64) return std::memcmp(a, b, 8 * count) == 0;
  U64 differing{};
  by_vectors(count, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
    differing |= load_first(a + i, lanes) ^ load_first(b + i, lanes);
  });
  return !any(differing);
}

}  // namespace gamete
