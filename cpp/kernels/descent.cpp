#include "kernels/descent.hpp"

#include <cmath>

#include "kernels/costs.hpp"
#include "kernels/quasi_newton.hpp"
#include "support/linear.hpp"
#include "support/random.hpp"

namespace gamete {
namespace {

// Trying is probing at a full step that is untested.
constexpr double kProbing = 0, kOnLine = 1, kEnded = 2, kTrying = 3;
constexpr double kCoarse = 2;  // After forward and central differences.
// Step lengths along a line, as multiples of the model's step: without constraints, and with.
constexpr double kLengths[2][8] = {{0x1p-8, 0x1p-5, 1.0 / 6, 0.5, 1, 2, 6, 24},
                                   {0x1p-11, 0x1p-8, 0x1p-6, 0x1p-4, 0.125, 0.25, 0.5, 1}};

// A count from the notes, which a damaged checkpoint may have filled with anything.
size_t count_within(double note, size_t most) {
  return note >= 0 && note <= double(most) ? size_t(note) : 0;
}

GAMETE_INLINE Mask is_finite(F64 x) { return abs(x) < kInfinity; }

// What a run's next batch consists of.
class Probing {
 public:
  Probing(const Layout& layout, const DescentArrays& run)
      : layout_(layout),
        run_(run),
        notes_(*run.notes),
        padded_(round_up(layout.genes, kWidestVector)),
        point_(run.vectors),
        anchor_(point_ + padded_),
        scales_(anchor_ + padded_),
        direction_(scales_ + padded_),
        diagonal_(direction_ + padded_),
        at_point_(run.values),
        at_anchor_(at_point_ + 1 + run.constraints),
        constrained_(run.constraints > 0) {
    for (size_t j = 0; j < layout.genes; ++j) free_ += scales_[j] > 0;
    // With few genes, the second side costs nothing, since the batch has room for it.
    sides_ = 1 + (notes_.differences != 0 || notes_.steps == 0 || 2 * free_ < run.least_batch + 2);
    cursor_ = count_within(notes_.cursor, sides_ * free_);
    const size_t left = 1 + sides_ * free_ - cursor_;
    size_ = notes_.phase == kOnLine ? run.least_batch
                                    : std::clamp(left, run.least_batch, run.greatest_batch);
  }

  size_t size() const { return size_; }

  void sample(u64 key, double* genomes, Frame& frame) const {
    const size_t genes = layout_.genes, used = 1 + sides_ * free_ - cursor_;
    for (size_t row = 0; row < size_; ++row) {
      const double length = notes_.phase == kOnLine ? line_length(row) : 0;
      by_vectors(genes, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
        F64 values =
            notes_.phase == kOnLine ? at(anchor_, i) + length * at(direction_, i) : at(point_, i);
        // What is left of a gradient's batch looks around, mostly close by.
        if (notes_.phase != kOnLine && row >= used) {
          const F64 noise = 2.0 * unit(draws(row_key(key, row), Purpose::sample, i)) - 1.0;
          values += noise * noise * noise * 2.0 * at(scales_, i);
        }
        store_first(genomes + row * genes + i, clamp(values, low(i), high(i)) + 0.0, lanes);
      });
    }
    if (notes_.phase == kOnLine) return;
    const double* const offsets = probe_offsets(frame);
    for_each_probe([&](size_t row, size_t side, size_t j) {
      genomes[row * genes + j] =
          std::clamp(point_[j] + offsets[side * padded_ + j], layout_.low[j], layout_.high[j]) +
          0.0;
    });
  }

 protected:
  F64 low(size_t i) const { return at(layout_.low.data(), i); }
  F64 high(size_t i) const { return at(layout_.high.data(), i); }

  double line_length(size_t row) const {
    const double *const table = kLengths[constrained_],
                        place = double(row * 7) / double(run_.least_batch - 1);
    const size_t k = std::min<size_t>(size_t(place), 6);
    return notes_.reach * (table[k] + (place - double(k)) * (table[k + 1] - table[k]));
  }

  // Each gene's two probes, as they are after rounding.
  const double* probe_offsets(Frame& frame) const {
    double* const offsets = frame.take<double>(2 * padded_);
    along(padded_, [&](size_t i) {
      const F64 point = at(point_, i), size = max(abs(point), 0.1 * at(scales_, i));
      F64 step = 1e-4 * size;
      if (notes_.steps == 0) {
        step = 1e-4 * at(scales_, i) + 1e-9 * size;
      } else if (notes_.differences != kCoarse) {
        // Where rounding and curvature do equal harm.
        step = square_root(1e-15 * std::abs(at_anchor_[0]) * at(diagonal_, i));
        step =
            clamp(step, (constrained_ ? 1e-7 : 1e-10) * size, 1e-7 * size) * double(2 * sides_ - 1);
      }
      step = min(step, (high(i) - low(i)) / 4.0);
      const F64 first = point + step <= high(i) ? step : -step;
      const F64 second =
          (point - first >= low(i)) & (point - first <= high(i)) ? -first : 2.0 * first;
      store(offsets + i, (point + first) - point),
          store(offsets + padded_ + i, (point + second) - point);
    });
    return offsets;
  }

  // Calls visit(row, side, gene) for the probes of this batch. A gradient begins with the point.
  template <class Visit>
  void for_each_probe(Visit visit) const {
    for (size_t side = 0, number = 1; side < sides_; ++side) {
      for (size_t j = 0; j < layout_.genes; ++j) {
        if (!(scales_[j] > 0)) continue;
        if (number - cursor_ < size_) visit(number - cursor_, side, j);
        ++number;
      }
    }
  }

  const Layout& layout_;
  const DescentArrays& run_;
  DescentNotes& notes_;
  const size_t padded_;
  double *const point_, *const anchor_, *const scales_, *const direction_, *const diagonal_;
  double *const at_point_, *const at_anchor_;
  const bool constrained_;
  size_t free_ = 0, sides_, cursor_, size_;
};

// What a run learns from that batch's scores.
class Descent : Probing {
 public:
  Descent(const Layout& layout, const DescentArrays& run, const double* scores,
          const double* constraints, Frame& frame)
      : Probing(layout, run),
        scores_(scores),
        constraints_(constraints),
        count_(run.constraints),
        gradient_(diagonal_ + padded_),
        force_(gradient_ + padded_),
        moves_(run.pairs),
        changes_(moves_ + run.memory * padded_),
        multipliers_(at_anchor_ + (1 + count_) + 1),
        weights_(multipliers_ + (1 + count_)),
        frame_(frame) {}

  void take_probes() {
    if (cursor_ == 0) {
      at_point_[0] = scores_[0], std::copy_n(constraints_, count_, at_point_ + 1);
      if (!accepts_point(merit_of(0))) return;
    }
    for_each_probe([&](size_t row, size_t side, size_t j) {
      double* const probed = run_.probed + side * padded_ + j;
      probed[0] = scores_[row];
      for (size_t k = 0; k < count_; ++k)
        probed[(1 + k) * 2 * padded_] = constraints_[row * count_ + k];
    });
    const bool whole = cursor_ + size_ > sides_ * free_;
    notes_.cursor = whole ? 0 : double(cursor_ + size_);
    if (whole) plan();
  }

  void take_line() {
    double *const lengths = frame_.zeros<double>(size_ + 1), *const merits =
                                                                 frame_.take<double>(size_ + 1);
    merits[0] = merit(at_anchor_[0], at_anchor_ + 1);
    for (size_t row = 0; row < size_; ++row)
      lengths[row + 1] = line_length(row), merits[row + 1] = merit_of(row);
    const auto best = size_t(std::min_element(merits, merits + size_ + 1) - merits);
    const double gain = merits[0] - merits[best];
    if (!(gain > 1e-15 * std::abs(merits[0])))
      return falter(merits[1] - merits[0] > 1e-10 * std::abs(merits[0]));
    go(lengths[best], kProbing);
    if (!constrained_ && best < size_) {
      const double a = lengths[best - 1], b = lengths[best], c = lengths[best + 1];
      const double left = (merits[best] - merits[best - 1]) / (b - a),
                   right = (merits[best + 1] - merits[best]) / (c - b);
      if (const double vertex = (a + b) / 2 - left * (c - a) / (2 * (right - left));
          a < vertex && vertex < c) {
        go(vertex, kProbing);
        notes_.fallback = b, notes_.expected = merits[0] - 0.3 * gain;
      }
    }
    notes_.full_steps = constrained_ && lengths[best] == 1;
    if (lengths[best] > notes_.reach / 20) {
      notes_.troubles = 0;
    } else if (notes_.steps > 2 && !constrained_) {
      // Tiny steps, time after time, are a sign of poor gradients.
      notes_.troubles += 0.25;
      notes_.differences = std::max(notes_.differences, double(notes_.troubles > 0.4));
    }
    note_gain(gain, merits[best]);
  }

 private:
  // The score, plus each constraint's violation times its weight.
  double merit(double score, const double* constraints) const {
    for (size_t k = 0; k < count_; ++k)
      score += (constraints[k] <= 0 ? 0 : constraints[k]) * weights_[k];
    return std::isfinite(score) ? score : kInfinity;
  }

  double merit_of(size_t row) const { return merit(scores_[row], constraints_ + row * count_); }

  bool accepts_point(double own) {
    const double before = merit(at_anchor_[0], at_anchor_ + 1);
    if (notes_.phase == kTrying) {
      const double gain = before - own;
      notes_.phase = gain > 0 ? kProbing : kOnLine;
      if (gain > 0) note_gain(gain, own);
    } else if (notes_.fallback != 0 && !(own <= notes_.expected)) {
      go(notes_.fallback, kProbing);
      return false;
    } else if (own == kInfinity || (notes_.steps > 0 && own > before + 1e-12 * std::abs(before))) {
      // The line found this point better, so the fitness is noisy.
      notes_.phase = kEnded;
    }
    return notes_.phase == kProbing;
  }

  void go(double length, double phase) {
    fill(point_, padded_, [&](size_t i) {
      return clamp(at(anchor_, i) + length * at(direction_, i), low(i), high(i));
    });
    notes_.length = length, notes_.fallback = 0, notes_.phase = phase;
  }

  // The gradients of the score and of each constraint, and the score's curvatures.
  void differentiate(double* slopes, double* curvatures) const {
    const double* const offsets = probe_offsets(frame_);
    for (size_t k = 0; k <= count_; ++k) {
      along(padded_, [&](size_t i) {
        const auto usable = [&](F64 x) { return (at(scales_, i) > 0) & is_finite(x) ? x : F64{}; };
        const F64 a = at(offsets, i), b = at(offsets, padded_ + i);
        const F64 first = (at(run_.probed, 2 * k * padded_ + i) - at_point_[k]) / a;
        const F64 second = (at(run_.probed, (2 * k + 1) * padded_ + i) - at_point_[k]) / b;
        const F64 both = (first * b - second * a) / (b - a);
        store(slopes + k * padded_ + i, usable(sides_ == 1        ? first
                                               : is_finite(both)  ? both
                                               : is_finite(first) ? first
                                                                  : second));
        if (k == 0) store(curvatures + i, usable(abs(2.0 * (second - first) / (b - a))));
      });
    }
  }

  void lagrangian_gradient(const double* slopes, double* gradient) const {
    copy_words(gradient, slopes, padded_);
    for (size_t k = 0; k < count_; ++k)
      add_scaled(gradient, multipliers_[k], slopes + (1 + k) * padded_, padded_);
  }

  void plan() {
    double *const slopes = frame_.take<double>((1 + count_) * padded_), *const spare =
                                                                            frame_.take<double>(
                                                                                padded_);
    differentiate(slopes, spare);
    if (notes_.steps == 0) {
      start_model(slopes, spare);
    } else {
      lagrangian_gradient(slopes, spare), add_scaled(spare, -1, gradient_, padded_);
      remember(spare);
    }
    copy_words(anchor_, point_, padded_), copy_words(at_anchor_, at_point_, 1 + count_);
    fill(spare, padded_, [&](size_t i) {
      const Mask held = at(slopes, i) > 0 ? at(point_, i) <= low(i) : at(point_, i) >= high(i);
      return constrained_ ? at(diagonal_, i) : held ? F64{} : at(diagonal_, i);
    });
    const InverseHessian inverse(spare, moves_, changes_, count_within(notes_.pairs, run_.memory),
                                 padded_, !constrained_, frame_);
    if (constrained_) {
      plan_within_constraints(inverse, slopes);
    } else {
      inverse.apply(slopes, direction_);
      fill(direction_, padded_, [&](size_t i) { return -at(direction_, i); });
    }
    lagrangian_gradient(slopes, gradient_);
    double longest = 0;
    for (size_t j = 0; j < layout_.genes; ++j) {
      const double own = scales_[j] > 0 ? std::abs(direction_[j] / scales_[j]) : 0;
      longest = std::max(longest, std::isnan(own) ? kInfinity : own);
    }
    ++notes_.steps;
    notes_.phase = longest > 0 && longest < kInfinity ? kOnLine : kEnded;
    if (notes_.phase == kEnded) return;
    notes_.reach = constrained_ ? 1 : std::min(1.0, 4 / longest);
    if (notes_.full_steps != 0) go(1, kTrying);
  }

  // Each gene's own curvature, unless that would send it much further than its scale.
  void start_model(const double* gradient, const double* curvatures) {
    const auto scaled = [&](size_t i) { return at(gradient, i) * at(scales_, i); };
    const double norm = std::sqrt(total(padded_, [&](size_t i) { return scaled(i) * scaled(i); }));
    const F64 whole = splat(norm == 0 ? 1 : norm);
    fill(diagonal_, padded_, [&](size_t i) {
      const F64 square = at(scales_, i) * at(scales_, i);
      return square / (constrained_ ? whole
                                    : max(max(at(curvatures, i) * square, 0.05 * abs(scaled(i))),
                                          1e-7 * whole));
    });
  }

  void remember(double* change) {
    double* const move = frame_.take<double>(padded_);
    fill(move, padded_, [&](size_t i) { return at(point_, i) - at(anchor_, i); });
    double product = dot(move, change, padded_);
    if (constrained_) {
      // Powell's damping keeps the model convex where the Lagrangian is not.
      const auto expected = [&](size_t i) {
        return -notes_.length * notes_.consistent * at(force_, i);
      };
      const double modelled = total(padded_, [&](size_t i) { return at(move, i) * expected(i); });
      if (!(modelled > 0)) return;
      if (product < 0.2 * modelled) {
        const double share = 0.8 * modelled / (modelled - product);
        fill(change, padded_,
             [&](size_t i) { return share * at(change, i) + (1 - share) * expected(i); });
        product = dot(move, change, padded_);
      }
    }
    if (!(product > 0 && product < kInfinity)) return;
    size_t pairs = count_within(notes_.pairs, run_.memory);
    if (pairs == run_.memory) {
      for (double* rows : {moves_, changes_})
        std::copy(rows + padded_, rows + pairs * padded_, rows);
      --pairs;
    }
    copy_words(moves_ + pairs * padded_, move, padded_),
        copy_words(changes_ + pairs * padded_, change, padded_);
    notes_.pairs = double(pairs + 1);
  }

  void plan_within_constraints(const InverseHessian& inverse, const double* slopes) {
    double *const levels = frame_.take<double>(count_), *const found = frame_.take<double>(count_);
    double *const least = frame_.take<double>(padded_), *const greatest =
                                                            frame_.take<double>(padded_);
    // It aims just inside, since only a point that violates nothing counts.
    for (size_t k = 0; k < count_; ++k) {
      levels[k] = at_point_[1 + k] + 1e-12 * total(padded_, [&](size_t i) {
                                       return abs(at(slopes, (1 + k) * padded_ + i)) *
                                              (abs(at(point_, i)) + 1e-3 * at(scales_, i));
                                     });
    }
    fill(least, padded_, [&](size_t i) { return low(i) - at(point_, i); });
    fill(greatest, padded_, [&](size_t i) { return high(i) - at(point_, i); });
    const bool consistent =
        constrained_step(inverse, {count_, padded_, slopes, levels, least, greatest, scales_},
                         direction_, found, force_, frame_);
    // Where the constraints contradict each other, the multipliers are huge and serve only once.
    for (size_t k = 0; k < count_; ++k) {
      weights_[k] =
          std::max(1.2 * found[k], ((notes_.consistent != 0 ? weights_[k] : 0) + found[k]) / 2);
      multipliers_[k] = consistent ? found[k] : 0;
    }
    notes_.consistent = consistent;
  }

  // It ends once it has converged, or is far too slow to reach the best that is known.
  void note_gain(double gain, double own) {
    notes_.gain = std::max(gain, 0.6 * notes_.gain);
    const bool slow =
        notes_.gain < 1e-13 * std::abs(own) || 100 * notes_.gain < own - notes_.best_ever;
    if (slow || notes_.troubles > 2) notes_.phase = kEnded;
  }

  // After a line with no gain: shorter steps, then other differences, then the end.
  void falter(bool overshot) {
    ++notes_.troubles;
    if (overshot && notes_.reach > 1e-5 && notes_.troubles < 3) {
      notes_.reach *= 0x1p-11;
    } else if (notes_.differences < kCoarse) {
      ++notes_.differences, notes_.troubles = 0;
      go(0, kProbing);
    } else {
      notes_.phase = kEnded;
    }
  }

  const double *const scores_, *const constraints_;
  const size_t count_;
  double *const gradient_, *const force_, *const moves_, *const changes_, *const multipliers_,
                                                                              *const weights_;
  Frame& frame_;
};

}  // namespace

size_t descent_batch_size(const Layout& layout, const DescentArrays& run) {
  return Probing(layout, run).size();
}

void sample_descent(const Layout& layout, const DescentArrays& run, u64 key, double* genomes,
                    Scratch& scratch) {
  Frame frame(scratch);
  Probing(layout, run).sample(key, genomes, frame);
}

bool update_descent(const Layout& layout, const DescentArrays& run, const double* scores,
                    const double* constraints, Scratch& scratch) {
  Frame frame(scratch);
  Descent descent(layout, run, scores, constraints, frame);
  run.notes->phase == kOnLine ? descent.take_line() : descent.take_probes();
  return run.notes->phase == kEnded;
}

}  // namespace gamete
