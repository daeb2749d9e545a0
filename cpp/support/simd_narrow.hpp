// Vector operations on lanes of 32 bits and fewer.
#pragma once

#include "support/simd.hpp"

namespace gamete {

// A bit per lane.
GAMETE_INLINE unsigned narrow_bits_of(I32 mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__AVX2__)
  return unsigned(_mm256_movemask_ps((__m256)mask));
#elif defined(__SSE2__)
  return unsigned(_mm_movemask_ps((__m128)mask));
#else
  return unsigned((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

// The high halves of the full products.
GAMETE_INLINE U16 multiply_high(U16 a, U16 b) {
#if defined(__AVX512F__)
  return (U16)_mm512_mulhi_epu16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
  return (U16)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
  return (U16)_mm_mulhi_epu16((__m128i)a, (__m128i)b);
#else
  const auto x = (U32)a, y = (U32)b;
  return (U16)((x & 0xFFFF) * (y & 0xFFFF) >> 16 | ((x >> 16) * (y >> 16) & 0xFFFF0000));
#endif
}

// The low three bytes of each lane of `low`, under the top byte of `top`.
GAMETE_INLINE U32 with_top_bytes(U32 low, U32 top) {
  const U32 from_low = U32{} + 0xFFFFFF;
#if defined(__AVX2__) && !defined(__AVX512F__)
  return (U32)_mm256_blendv_epi8((__m256i)top, (__m256i)low, (__m256i)from_low);
#else
  return (U32)choose((U64)from_low, (U64)low, (U64)top);
#endif
}

}  // namespace gamete
