// Scores as costs that order as plain doubles: a NaN becomes +inf, behind an infinite score.
#pragma once

#include <limits>

#include "support/math.hpp"
#include "support/simd_rows.hpp"

namespace gamete {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kLargest = std::numeric_limits<double>::max();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

GAMETE_INLINE F64 cost_of(F64 scores) {
  return min(min(splat(kLargest), scores), splat(kInfinity));
}

GAMETE_INLINE double cost_of(double score) {
  return score != score ? kInfinity : std::min(score, kLargest);
}

// The less violating is better, and then the lower cost (Deb, 2000). A genome with no score comes
// after all others. If a precondition rejected it, its violation still orders it among its kind.
struct Merit {
  double violation, cost;

  Merit(double score, double raw_violation)
      : violation(score == score ? std::min(raw_violation, kLargest / 4)
                  : raw_violation > 0 && raw_violation < kInfinity
                      ? kLargest / 4 * (2 + raw_violation / (1 + raw_violation))
                      : kInfinity),
        cost(cost_of(score)) {}

  bool beats(const Merit& other) const {
    return (violation < other.violation) | ((violation == other.violation) & (cost < other.cost));
  }
};

// The first of the lowest values, leaving out NaN; `count` if all are NaN.
GAMETE_INLINE size_t place_of_lowest(const double* values, size_t count) {
  F64 lows = splat(kInfinity);
  by_vectors(count, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
    lows = min(load_first(values + i, lanes, splat(kNaN)), lows);
  });
  const double lowest = fold(lows, min);
  for (size_t i = 0; i < count; i += kLanes) {
    if (const unsigned found = bits_of(load_first(values + i, count - i, splat(kNaN)) == lowest))
      return i + size_t(std::countr_zero(found));
  }
  return count;
}

// The first of the best by `Merit`, among at least one. `violations` may be null.
GAMETE_INLINE size_t place_of_best(const double* scores, const double* violations, size_t count) {
  if (!violations) return std::min(place_of_lowest(scores, count), count - 1);
  size_t place = 0;
  Merit best(scores[0], violations[0]);
  for (size_t i = 1; i < count; ++i) {
    if (const Merit merit(scores[i], violations[i]); merit.beats(best)) best = merit, place = i;
  }
  return place;
}

}  // namespace gamete
