// The non-dominated points of a large set, much faster than sorting it into all its fronts.
#pragma once

#include "kernels/pareto.hpp"

namespace gamete {

// For each point, the first that equals it, or -1 if it is dominated. Violations play no part.
void find_first_front(const Points& points, i64* firsts, ThreadGroup& group);

}  // namespace gamete
