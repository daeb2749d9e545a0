// The step to the minimum of a quadratic model, with or without linear constraints.
// Every row has `padded` entries, with zeros after the genes.
#pragma once

#include "support/scratch.hpp"

namespace gamete {

// It is never formed, but applied by the two-loop recursion (Nocedal, 1980) over the last steps,
// `moves`, and the `changes` of the gradient. A gene whose `diagonal` entry is 0 stays put.
class InverseHessian {
 public:
  InverseHessian(const double* diagonal, const double* moves, const double* changes, size_t pairs,
                 size_t padded, bool bold, Frame& frame);

  void apply(const double* vector, double* product) const;

 private:
  const size_t padded_;
  size_t pairs_ = 0;
  const double* const given_;
  double *const diagonal_, *const moves_, *const changes_, *const products_, *const parts_;
};

// Takes from a new pair its share of each of the last pairs, for as long as one quadratic fits
// both. The model then learns as much from rough step lengths as from exact ones.
void make_conjugate(double* move, double* change, const double* moves, const double* changes,
                    size_t pairs, size_t padded);

struct LinearConstraints {
  size_t count, padded;
  const double* slopes;  // The score's gradient, and then each constraint's.
  const double* levels;
  const double *least_steps, *greatest_steps, *scales;
};

// Writes the step, the multipliers, and the Lagrangian's gradient with the bounds' share. Returns
// whether the constraints can all be met.
bool constrained_step(const InverseHessian& inverse, const LinearConstraints& constraints,
                      double* step, double* multipliers, double* force, Frame& frame);

}  // namespace gamete
