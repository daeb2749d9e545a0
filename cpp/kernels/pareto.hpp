// Non-dominated sorting and crowding (Deb, Pratap, Agarwal and Meyarivan, 2002), in linear memory.
#pragma once

#include "support/parallel.hpp"

namespace gamete {

// Rows of costs, none NaN. Violations may be absent; a row with a positive one is dominated by
// every row with less.
struct Points {
  const double *costs, *violations;
  size_t count, objectives;
};

// Front 0 is the non-dominated set.
void find_fronts(const Points& points, i64* fronts, Worker& worker);

// Fronts must be below points.count.
void find_crowding(const Points& points, const i64* fronts, double* distances, Scratch& scratch);

// Best first: by front, then the less crowded.
void pareto_order(const Points& points, i64* order, Worker& worker);

}  // namespace gamete
