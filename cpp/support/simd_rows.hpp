// Vector operations along a row of any length.
#pragma once

#include "support/simd.hpp"

namespace gamete {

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

// Copies the 32-bit items, all below `limit`, whose byte in `marks` is 0 and not 1. Both `marks`
// and `to` need a spare vector at their end.
GAMETE_INLINE void copy_unmarked(const void* from, size_t count, const u8* marks,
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
  size_t i = 0;
#if defined(__AVX2__)
  for (; i + 8 <= count; i += 8) {
    unsigned marked = 0;
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; ++k) marked = 2 * marked + marks[load<u32>(items + i + 7 - k)];
    store(to + copied, compress<8>(load<__m256i>(items + i), marked ^ 255));
    copied += size_t(std::popcount(marked ^ 255));
  }
#endif
  for (; i < count; ++i) {
    const u32 item = load<u32>(items + i);
    to[copied] = item;
    copied += marks[item] == 0;
  }
#endif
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
  constexpr size_t kItems = 2 * kLanes;
  const auto mirrored = [&]<size_t... kItem>(const u32* from, std::index_sequence<kItem...>) {
    return __builtin_shufflevector(load<U32>(from), U32{}, (kItems - 1 - kItem)...);
  };
  if (count >= kItems) {
    // The middle goes last, from what it held at first, in place of a scalar tail.
    constexpr auto kEach = std::make_index_sequence<kItems>();
    const size_t last = count - kItems, middle = last / 2;
    const U32 early = mirrored(items + middle, kEach),
              late = mirrored(items + last - middle, kEach);
    for (size_t i = 0; i < middle; i += kItems) {
      const U32 front = mirrored(items + i, kEach);
      store(items + i, mirrored(items + last - i, kEach));
      store(items + last - i, front);
    }
    store(items + middle, late);
    return store(items + last - middle, early);
  }
  // A few items in a fixed number of swaps, of which any that repeat write the same items.
  if (!count) return;
  u32 fronts[kLanes], backs[kLanes];
  const auto front = [&](size_t i) { return items + std::min(i, count - 1); };
  const auto back = [&](size_t i) { return items + count - 1 - std::min(i, count - 1); };
  for (size_t i = 0; i < kLanes; ++i)
    fronts[i] = load<u32>(front(i)), backs[i] = load<u32>(back(i));
  for (size_t i = 0; i < kLanes; ++i) store(front(i), backs[i]), store(back(i), fronts[i]);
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
