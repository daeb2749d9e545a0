// The few numbers that describe a population.
#pragma once

#include "kernels/costs.hpp"
#include "kernels/layout.hpp"

namespace gamete {

struct Spread {
  double lowest, mean, highest;
};

// Leaves out NaN. The sum goes through eight accumulators at any vector width, so that it has the
// same bits everywhere, and is scaled down so that it cannot overflow.
GAMETE_INLINE Spread spread_of(const double* values, size_t count) {
  constexpr size_t kSums = kWidestVector / kLanes;
  F64 lowest = splat(kInfinity), highest = splat(-kInfinity), sums[kSums] = {};
  Mask numbers{};
  const auto add = [&](size_t k, F64 value) GAMETE_INLINE_LAMBDA {
    lowest = min(value, lowest), highest = max(value, highest);
    // A sum is never -0, so adding 0 leaves it as it is.
    sums[k] += (F64)((Mask)(value * 0x1p-32) & (value == value));
    numbers -= value == value;
  };
  size_t first = 0;
  for (; first + kWidestVector <= count; first += kWidestVector) {
    for (size_t k = 0; k < kSums; ++k) add(k, load<F64>(values + first + k * kLanes));
  }
  for (size_t k = 0, i = first; k < kSums && i < count; ++k, i += kLanes)
    add(k, load_first(values + i, count - i, splat(kNaN)));
  const size_t counted = sum((U64)numbers);
  if (!counted) return {kNaN, kNaN, kNaN};
  for (size_t half = kSums / 2; half > 0; half /= 2) {
    for (size_t k = 0; k < half; ++k) sums[k] += sums[k + half];
  }
  const double low = fold(lowest, min), high = fold(highest, max);
  return {low, std::min(std::max(sum(sums[0]) / double(i64(counted)) * 0x1p32, low), high), high};
}

// The mean distance per gene, from 0 to 1, over a few pairs of individuals half a population apart.
double diversity_of(const Layout& layout, const u64* genomes, size_t count);

}  // namespace gamete
