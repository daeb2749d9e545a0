// Where a descent scores the fitness next, and the gradients that this gives.
#pragma once

#include "kernels/descent.hpp"
#include "support/linear.hpp"

namespace gamete {

// Trying is probing at a full step that is untested.
inline constexpr double kProbing = 0, kOnLine = 1, kEnded = 2, kTrying = 3;
inline constexpr double kCoarseDifferences = 2;  // After forward and central ones.

// A count from the notes, which a damaged checkpoint may have filled with anything.
inline size_t count_within(double note, size_t most) {
  return note >= 0 && note <= double(most) ? size_t(note) : 0;
}

// A batch has up to three kinds of row, in this order: the point and its probes, a retreat to
// feasible ground, and points on the line or else a look around. Its size must not depend on the
// number of constraints, which may become known only from its scores.
class Probing {
 public:
  Probing(const Layout& layout, const DescentArrays& run);

  size_t size() const { return size_; }

  void sample(u64 key, double* genomes, Frame& frame) const;

 protected:
  F64 low(size_t i) const { return at(layout_.low.data(), i); }
  F64 high(size_t i) const { return at(layout_.high.data(), i); }

  double line_length(size_t number) const;
  size_t line_row(size_t number) const { return size_ - line_rows_ + number; }

  // Each gene's two probes, as they are after rounding.
  const double* probe_offsets(Frame& frame) const;

  // From the probes' scores: the gradients of the score and of each constraint, and the score's
  // curvatures.
  void differentiate(double* slopes, double* curvatures, Frame& frame) const;

  // Calls visit(row, side, gene) for the probes of this batch. A gradient begins with the point.
  template <class Visit>
  void for_each_probe(Visit visit) const {
    for (size_t side = 0, number = 1; side < sides_; ++side) {
      for (size_t j = 0; j < layout_.genes; ++j) {
        if (!(scales_[j] > 0)) continue;
        if (number - cursor_ < gradient_rows_) visit(number - cursor_, side, j);
        ++number;
      }
    }
  }

  const Layout& layout_;
  const DescentArrays& run_;
  DescentNotes& notes_;
  const size_t padded_;
  double *const point_, *const anchor_, *const scales_, *const direction_, *const diagonal_;
  double *const retreat_, *const at_point_, *const at_anchor_;
  const bool constrained_;
  size_t free_ = 0, sides_, cursor_, size_, gradient_rows_, retreat_rows_, line_rows_;
  bool line_is_free_;  // A gradient's batch has room for one.
  bool line_is_dear_;  // Its own batch costs at least half as much as a gradient.
};

}  // namespace gamete
