// How good the known points near each candidate are.
#pragma once

#include "support/scratch.hpp"

namespace gamete {

// Rows have `genes` coordinates, in kernel widths, with NaN for an inactive gene. Writes a mean of
// the points' merits, weighted by nearness, or -1 for a candidate that is one of them.
void estimate_promise(const double* candidates, size_t count, const double* points,
                      const double* merits, size_t known, size_t genes, double* promises,
                      Scratch& scratch);

}  // namespace gamete
