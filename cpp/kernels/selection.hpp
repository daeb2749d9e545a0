// Choosing parents from costs: lower is better, +inf marks a failed evaluation, and none is NaN.
#pragma once

#include <optional>

#include "support/scratch.hpp"

namespace gamete {

struct Selection {
  enum class Kind { tournament, roulette, stochastic_universal, linear_rank, truncation };
  Kind kind = Kind::tournament;
  size_t size = 1;
  double pressure = 2, fraction = 1;
  std::optional<double> offset;
  bool squared = false;
};

struct Candidates {
  const double* costs;
  size_t count;
  bool maximize;  // The costs are negated scores.
};

void select(const Selection& selection, const Candidates& candidates, u64 key, i64* chosen,
            size_t count, Scratch& scratch);

// Turns scores into costs.
void to_costs(const double* scores, size_t count, bool maximize, double* costs);

}  // namespace gamete
