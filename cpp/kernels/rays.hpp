// Points against rays: which ray is nearest, and which points enclose the most volume.
#pragma once

#include "kernels/pareto.hpp"

namespace gamete {

// A row for each objective, of `count` entries: a multiple of kWidestVector.
struct Rays {
  const double* columns;
  size_t count;
};

// For each point, the first of the unit rays along which it reaches farthest.
void find_nearest_rays(const Points& points, const Rays& rays, i64* nearest, ThreadGroup& group);

// Chooses the first `given` points, and then the one that adds the most hypervolume, until there
// are `count`. A point is its distance from the reference in each objective, and a ray holds the
// reciprocals of a direction. The volume is estimated along the rays (Deng and Zhang, 2019).
void pick_by_volume(const Points& points, const Rays& rays, i64* chosen, size_t given, size_t count,
                    Worker& worker);

}  // namespace gamete
