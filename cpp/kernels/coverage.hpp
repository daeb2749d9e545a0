// Choosing points that cover a front. A point's gap to another is how far it would have to worsen
// for the other to dominate it: the shifted distance of Li, Yang and Liu (2014). Small gaps mark
// points that are crowded or that lag behind, so one rule serves any number of objectives.
#pragma once

#include "kernels/pareto.hpp"

namespace gamete {

// The `keep` survivors first, then the others. Under constraints, the first fifth of the survivors
// are chosen by feasibility, two fifths with small violations forgiven, and the rest with all.
void coverage_order(const Points& points, size_t keep, i64* order, Worker& worker);

// After the `given` first entries of `chosen`, picks the point with the widest gap to all before,
// until there are `count`. Costs must be scaled alike.
void pick_by_gaps(const Points& points, i64* chosen, size_t given, size_t count, Worker& worker);

}  // namespace gamete
