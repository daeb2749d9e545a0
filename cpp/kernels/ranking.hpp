// Ordering scored genomes, best first: by feasibility, then by score or by Pareto front.
#pragma once

#include "kernels/generation.hpp"

namespace gamete {

struct Scored {
  const double *scores, *violations;
  size_t count;
};

// Numbers run through `first`, then `second`; ties keep that order. If `ranks` is given, it gets
// each one's place, with ties at the same.
void order_by_merit(const Plan& plan, const Scored& first, const Scored& second, i64* order,
                    double* ranks, Worker& worker);

// A run's children, and its population as last scored.
Scored children_of(const Generation& generation, size_t slot);
Scored parents_of(const Generation& generation, size_t slot);

}  // namespace gamete
