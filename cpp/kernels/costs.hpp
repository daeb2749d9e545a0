// Scores as costs that order as plain doubles: a NaN becomes +inf, behind an infinite score.
#pragma once

#include <limits>

#include "support/math.hpp"

namespace gamete {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kLargest = std::numeric_limits<double>::max();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

GAMETE_INLINE F64 cost_of(F64 scores, bool maximize) {
  const F64 cost = (F64)((U64)scores ^ u64{maximize} << 63);
  return min(min(splat(kLargest), cost), splat(kInfinity));
}

GAMETE_INLINE double cost_of(double score, bool maximize) {
  return score != score ? kInfinity : std::min(maximize ? -score : score, kLargest);
}

// Feasibility first (Deb, 2000). A failed evaluation ranks behind any violation.
struct Merit {
  double violation, cost;

  Merit(double score, double raw_violation, bool maximize)
      : violation(score != score ? kInfinity : std::min(raw_violation, kLargest)),
        cost(cost_of(score, maximize)) {}

  bool beats(const Merit& other) const {
    return (violation < other.violation) | ((violation == other.violation) & (cost < other.cost));
  }
};

}  // namespace gamete
