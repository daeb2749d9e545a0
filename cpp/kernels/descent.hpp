// A quasi-Newton descent on finite differences. `gamete.algorithms.local` describes the arrays.
// It scores the probes of a gradient and points along a line, in turn or, in a wide batch, at once.
// With constraints it is sequential quadratic programming (Powell, 1978).
#pragma once

#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

struct DescentNotes {
  double phase;
  double cursor;  // How many genomes of the gradient have been scored.
  double differences, steps, pairs;
  double reach;     // A factor on the line's lengths.
  double length;    // That of the step to the point.
  double fallback;  // The best length that was scored, if the point's is another.
  double expected;  // The merit that the point must then reach.
  double gain;      // The largest of late.
  double troubles;
  double full_steps;  // Whether the model's own step was about right last time.
  double consistent;
  double retreats;             // Whether a retreat to feasible ground waits to be scored.
  double blur;                 // How many scales away the probes are, while they look past ripples.
  double lap_score, lap_gain;  // At the end of the last lap, and over it.
  double leapt;                // Whether this lap began with a leap.
  double may_blur, best_ever;
};

// One run's share of the arrays.
struct DescentArrays {
  static constexpr size_t kVectors = 10, kValues = 4;
  size_t constraints, memory, greatest_batch;
  size_t width;  // A batch is a multiple of it.
  double *vectors, *pairs, *probed, *values;
  DescentNotes* notes;
};

size_t descent_batch_size(const Layout& layout, const DescentArrays& run);

void sample_descent(const Layout& layout, const DescentArrays& run, u64 key, double* genomes,
                    Scratch& scratch);

// `constraints` has a row per genome. Returns whether the descent has ended.
bool update_descent(const Layout& layout, const DescentArrays& run, const double* scores,
                    const double* constraints, Scratch& scratch);

}  // namespace gamete
