// Stands in for the compiler's header: SIMDe's plain C, and the intrinsics that Debian 12's lacks.
#pragma once

// The build defines these two to choose the kernels' AVX-512 paths. SIMDe must not believe them.
#undef __AVX2__
#undef __AVX512F__
#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#define __AVX2__ 1
#define __AVX512F__ 1

// This turns off assembly that needs a vector to fit in one register.
#undef __SSE2__

// Forced inlining of emulated vectors makes the kernels several times slower to compile.
#define always_inline

#include <cstdint>
#include <cstring>

using __mmask8 = simde__mmask8;
using __mmask16 = simde__mmask16;

namespace shims {

// Like the instructions, this touches no memory outside the chosen lanes.
template <int kBytes>
void copy_lanes(void* to, const void* from, std::uint64_t lanes) {
  for (int lane = 0; lane < 64 / kBytes; ++lane) {
    if (!(lanes >> lane & 1)) continue;
    std::memcpy(static_cast<char*>(to) + lane * kBytes,
                static_cast<const char*>(from) + lane * kBytes, kBytes);
  }
}

template <int kBytes>
__m512i load(__m512i others, std::uint64_t lanes, const void* from) {
  copy_lanes<kBytes>(&others, from, lanes);
  return others;
}

template <int kBytes>
void store(void* to, std::uint64_t lanes, __m512i value) {
  copy_lanes<kBytes>(to, &value, lanes);
}

inline __m512i gather_32(__m512i others, __mmask16 lanes, __m512i indices, const void* from,
                         int scale) {
  using Lanes = std::int32_t __attribute__((vector_size(64)));
  for (int lane = 0; lane < 16; ++lane) {
    if (!(lanes >> lane & 1)) continue;
    const std::int64_t offset = std::int64_t{((Lanes)indices)[lane]} * scale;
    std::memcpy(reinterpret_cast<char*>(&others) + 4 * lane,
                static_cast<const char*>(from) + offset, 4);
  }
  return others;
}

inline __m512i multiply_high_16(__m512i a, __m512i b) {
  using Lanes = std::uint16_t __attribute__((vector_size(64)));
  Lanes high{};
  for (int lane = 0; lane < 32; ++lane)
    high[lane] = std::uint16_t(std::uint32_t{((Lanes)a)[lane]} * ((Lanes)b)[lane] >> 16);
  return (__m512i)high;
}

inline std::uint32_t keep_low_bits(std::uint32_t word, std::uint8_t count) {
  return count < 32 ? word & ((1u << count) - 1) : word;
}

}  // namespace shims

#define _bzhi_u32 shims::keep_low_bits
#define _mm512_mask_i32gather_epi32 shims::gather_32
#define _mm512_mask_loadu_epi64 shims::load<8>
#define _mm512_mask_storeu_epi8 shims::store<1>
#define _mm512_mask_storeu_epi32 shims::store<4>
#define _mm512_mask_storeu_epi64 shims::store<8>
#define _mm512_maskz_loadu_epi8(lanes, from) shims::load<1>(__m512i{}, lanes, from)
#define _mm512_maskz_loadu_epi32(lanes, from) shims::load<4>(__m512i{}, lanes, from)
#define _mm512_mulhi_epu16 shims::multiply_high_16
#define _mm512_mask_testn_epi32_mask(lanes, a, b) ((lanes) & ~_mm512_test_epi32_mask(a, b))
