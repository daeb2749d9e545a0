// Elementary functions from + - * / alone, so that every instruction set gives the same bits.
#pragma once

#include <array>
#include <numbers>

#include "support/simd_rows.hpp"

namespace gamete {

// Adding this leaves a number below 2^51 rounded, as an integer in the low bits.
inline constexpr double kRounder = 0x1.8p52;

GAMETE_INLINE F64 nearest(F64 x) { return (x + kRounder) - kRounder; }

GAMETE_INLINE F64 floor(F64 x) {
  const F64 rounded = nearest(x);
  return rounded > x ? rounded - 1.0 : rounded;
}

GAMETE_INLINE F64 abs(F64 x) { return (F64)((U64)x & low_bits(63)); }
GAMETE_INLINE F64 clamp(F64 x, F64 low, F64 high) { return min(max(x, low), high); }

// Both for whole numbers below 2^51.
GAMETE_INLINE F64 to_real(U64 x) { return (F64)(x + (U64)splat(kRounder)) - kRounder; }
GAMETE_INLINE U64 to_whole(F64 x) { return (U64)(x + kRounder) - (U64)splat(kRounder); }

// Estrin's scheme: its short dependency chains keep the vector units busy.
template <size_t kTerms, class Coefficient>
GAMETE_INLINE F64 polynomial(F64 x, const std::array<Coefficient, kTerms>& terms) {
  if constexpr (kTerms == 1) {
    return terms[0] - F64{};
  } else {
    std::array<F64, (kTerms + 1) / 2> paired;
#pragma GCC unroll 8
    for (size_t i = 0; i < kTerms / 2; ++i) paired[i] = terms[2 * i] + x * terms[2 * i + 1];
    if constexpr (kTerms % 2) paired.back() = terms.back() - F64{};
    return polynomial(x * x, paired);
  }
}

template <size_t kTerms, class Term>
consteval std::array<double, kTerms> series(Term term) {
  std::array<double, kTerms> terms{};
  for (size_t k = 0; k < kTerms; ++k) terms[k] = term(double(k));
  return terms;
}

constexpr double factorial(double n) { return n < 2 ? 1 : n * factorial(n - 1); }

// For positive normal numbers: 2 atanh((m - 1) / (m + 1)) with the mantissa m near 1.
GAMETE_INLINE F64 log(F64 x) {
  static constexpr auto kAtanh = series<10>([](double k) { return 2 / (2 * k + 1); });
  constexpr u64 kOne = std::bit_cast<u64>(1.0);
  constexpr u64 kRootHalf = std::bit_cast<u64>(std::numbers::sqrt2 / 2);
  const U64 shifted = (U64)x + (kOne - kRootHalf);
  const F64 exponent = to_real(shifted >> 52) - 1023.0;
  const F64 mantissa = (F64)((shifted & low_bits(52)) + kRootHalf);
  const F64 ratio = (mantissa - 1.0) / (mantissa + 1.0);
  return exponent * std::numbers::ln2 + ratio * polynomial(ratio * ratio, kAtanh);
}

// For |x| < 700.
GAMETE_INLINE F64 exp(F64 x) {
  static constexpr auto kTaylor = series<13>([](double k) { return 1 / factorial(k); });
  const F64 doublings = x * std::numbers::log2e + kRounder;
  const F64 rest = x - (doublings - kRounder) * std::numbers::ln2;
  return (F64)((U64)polynomial(rest, kTaylor) + ((U64)doublings << 52));
}

// sin(pi x)^2. Horner's scheme, which the NumPy twin repeats to the bit.
GAMETE_INLINE F64 sine_squared(F64 half_turns) {
  static constexpr auto kTaylor = series<11>([](double k) { return 1 / factorial(2 * k + 1); });
  const F64 angle = (half_turns - nearest(half_turns)) * std::numbers::pi;
  const F64 square = angle * angle;
  F64 total{};
  for (size_t k = kTaylor.size(); k-- > 0;) total = kTaylor[k] - square * total;
  return min(square * (total * total), splat(1.0));
}

}  // namespace gamete
