#include "kernels/descent.hpp"

#include <cmath>

#include "kernels/costs.hpp"
#include "kernels/probing.hpp"
#include "kernels/quasi_newton.hpp"

namespace gamete {
namespace {

// What a run learns from a batch's scores.
class Descent : Probing {
 public:
  Descent(const Layout& layout, const DescentArrays& run, const double* scores,
          const double* constraints, Frame& frame)
      : Probing(layout, run),
        scores_(scores),
        constraints_(constraints),
        count_(run.constraints),
        gradient_(retreat_ + padded_),
        force_(gradient_ + padded_),
        milestone_(force_ + padded_),
        stride_(milestone_ + padded_),
        moves_(run.pairs),
        changes_(moves_ + run.memory * padded_),
        multipliers_(at_anchor_ + (1 + count_) + 1),
        weights_(multipliers_ + (1 + count_)),
        frame_(frame) {}

  void learn() {
    if (retreat_rows_) notes_.retreats = 0;
    if (notes_.blur > 0 && line_rows_) return blur_by(notes_.blur * (best_on_line() ? 0.7 : 0.5));
    if (notes_.may_blur != 0 && notes_.steps <= 3 && !constrained_ && line_has_ripples())
      return blur_by(1);
    notes_.phase == kOnLine ? take_line() : take_probes();
    if (notes_.phase == kEnded && leap_has_failed()) turn_back();
  }

 private:
  // The score, plus each constraint's violation times its weight.
  double merit(double score, const double* constraints) const {
    for (size_t k = 0; k < count_; ++k)
      score += (constraints[k] <= 0 ? 0 : constraints[k]) * weights_[k];
    return std::isfinite(score) ? score : kInfinity;
  }

  double merit_of(size_t row) const { return merit(scores_[row], constraints_ + row * count_); }

  // The line's places are the anchor and then its rows.
  double length_at(size_t place) const { return place ? line_length(place - 1) : 0; }
  double merit_at(size_t place) const {
    return place ? merit_of(line_row(place - 1)) : merit(at_anchor_[0], at_anchor_ + 1);
  }

  size_t best_on_line() const {
    size_t best = 0;
    for (size_t place = 1; place <= line_rows_; ++place)
      best = merit_at(place) < merit_at(best) ? place : best;
    return best;
  }

  bool line_has_ripples() const {
    for (size_t place = 2; place < line_rows_; ++place) {
      const double beside = std::max(merit_at(place - 1), merit_at(place + 1));
      if (merit_at(place) - beside > 1e-9 * std::abs(beside)) return true;
    }
    return false;
  }

  // Probes that lie far apart see the trend beneath ripples, as in implicit filtering. Each such
  // step has a new model, and they end once the probes are close.
  void blur_by(double scales) {
    go(length_at(best_on_line()), kProbing);
    notes_.blur = scales < 0.05 ? 0 : scales;
    forget_model();
  }

  void forget_model() {
    notes_.phase = kProbing;
    notes_.steps = notes_.pairs = notes_.differences = notes_.troubles = 0;
    notes_.full_steps = notes_.fallback = notes_.may_blur = 0;
  }

  void take_probes() {
    if (cursor_ == 0) {
      at_point_[0] = scores_[0], std::copy_n(constraints_, count_, at_point_ + 1);
      if (!accepts_point(merit_of(0))) {
        if (line_rows_ && notes_.phase == kOnLine) take_line();
        return;
      }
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
    const size_t best = best_on_line();
    const double before = merit_at(0), own = merit_at(best), gain = before - own;
    if (!(gain > 1e-15 * std::abs(before)))
      return falter(merit_at(1) - before > 1e-10 * std::abs(before));
    const double length = length_at(best);
    go(length, kProbing);
    if (!constrained_ && best < line_rows_) go_to_vertex(best, before - 0.3 * gain);
    notes_.full_steps =
        constrained_ ? length == 1 : line_is_dear_ && notes_.length >= 0.5 && notes_.length <= 2;
    if (length > notes_.reach / 20) {
      notes_.troubles = 0;
    } else if (notes_.steps > 2 && !constrained_) {
      // Tiny steps, time after time, are a sign of poor gradients.
      notes_.troubles += 0.25;
      notes_.differences = std::max(notes_.differences, double(notes_.troubles > 0.4));
    }
    note_gain(gain, own);
  }

  // That of the parabola through the best and its neighbours, which it must then beat.
  void go_to_vertex(size_t best, double enough) {
    const double a = length_at(best - 1), b = length_at(best), c = length_at(best + 1);
    const double at_a = merit_at(best - 1), at_b = merit_at(best), at_c = merit_at(best + 1);
    const double left = (at_b - at_a) / (b - a), right = (at_c - at_b) / (c - b);
    const double vertex = (a + b) / 2 - left * (c - a) / (2 * (right - left));
    if (!(a < vertex && vertex < c)) return;
    go(vertex, kProbing);
    notes_.fallback = b, notes_.expected = std::min(enough, (at_b + std::min(at_a, at_c)) / 2);
  }

  bool accepts_point(double own) {
    const double before = merit_at(0);
    if (notes_.phase == kTrying) {
      // Its gradient is paid for, so half the gain of any line beside it is enough.
      const bool good = before - own > (before - merit_at(best_on_line())) / 2;
      notes_.phase = good ? kProbing : kOnLine;
      if (good) note_gain(before - own, own);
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

  void lagrangian_gradient(const double* slopes, double* gradient) const {
    copy_words(gradient, slopes, padded_);
    for (size_t k = 0; k < count_; ++k)
      add_scaled(gradient, multipliers_[k], slopes + (1 + k) * padded_, padded_);
  }

  void plan() {
    double* const slopes = frame_.take<double>((1 + count_) * padded_);
    double* const spare = frame_.take<double>(padded_);
    differentiate(slopes, spare, frame_);
    if (notes_.steps == 0) {
      start_model(slopes, spare);
    } else {
      if (!constrained_ && notes_.full_steps != 0) {
        // The slope that is left tells how far the step was from the line's minimum.
        const double left = dot(slopes, direction_, padded_) / dot(gradient_, direction_, padded_);
        notes_.full_steps = left > -1 && left < 0.5;
      }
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
    if (!(notes_.blur > 0) && (notes_.full_steps != 0 || line_is_free_)) go(notes_.reach, kTrying);
    if (!constrained_ && std::fmod(notes_.steps, double(free_ + 8)) == 0) end_lap();
  }

  // Straight steps crawl along a narrow, curved valley. So after two laps of steps that went the
  // same way with no sign of converging, it leaps ahead, and has a lap to regain the valley's
  // floor. A lap's stride includes its leap, so leaps grow for as long as they pay.
  void end_lap() {
    if (leap_has_failed()) return turn_back();
    double* const stride = frame_.take<double>(padded_);
    fill(stride, padded_, [&](size_t i) {
      return at(scales_, i) > 0 ? (at(anchor_, i) - at(milestone_, i)) / at(scales_, i) : F64{};
    });
    const double lengths = std::sqrt(dot(stride, stride, padded_) * dot(stride_, stride_, padded_));
    const double gain = notes_.lap_score - at_anchor_[0];
    notes_.leapt = dot(stride, stride_, padded_) > 0.95 * lengths && notes_.lap_gain > 0 &&
                   gain > notes_.lap_gain / 2;
    if (notes_.leapt != 0) {
      // The fitness is often flat on a bound, so a leap stops short of it.
      fill(point_, padded_, [&](size_t i) {
        const F64 here = at(anchor_, i), leap = 1.25 * (here - at(milestone_, i));
        return here + clamp(leap, 0.75 * (low(i) - here), 0.75 * (high(i) - here));
      });
      forget_model();
    }
    copy_words(milestone_, anchor_, padded_), copy_words(stride_, stride, padded_);
    notes_.lap_score = at_anchor_[0], notes_.lap_gain = gain;
  }

  bool leap_has_failed() const { return notes_.leapt != 0 && !(at_anchor_[0] < notes_.lap_score); }

  void turn_back() {
    copy_words(point_, milestone_, padded_);
    forget_model();
    notes_.leapt = notes_.lap_gain = 0;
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
    if (!constrained_) make_conjugate(move, change, moves_, changes_, pairs, padded_);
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
    double* const least = frame_.take<double>(padded_);
    double* const greatest = frame_.take<double>(padded_);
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
    notes_.retreats = consistent && plan_retreat(slopes, least, greatest);
  }

  // The descent nears the optimum from outside the constraints, where no point counts. So it also
  // scores the shortest step to somewhat inside them. False if there is no such step, or no need.
  bool plan_retreat(const double* slopes, const double* least, const double* greatest) {
    double *const sizes = frame_.take<double>(count_), *const levels = frame_.take<double>(count_);
    double furthest = 0;
    for (size_t k = 0; k < count_; ++k) {
      const double* const slope = slopes + (1 + k) * padded_;
      sizes[k] = total(padded_, [&](size_t i) { return abs(at(slope, i)) * at(scales_, i); });
      if (sizes[k] > 0) furthest = std::max(furthest, at_point_[1 + k] / sizes[k]);
    }
    if (!(furthest > 1e-9 && furthest < kInfinity)) return false;
    for (size_t k = 0; k < count_; ++k) levels[k] = at_point_[1 + k] + furthest / 2 * sizes[k];
    double* const scoreless = frame_.zeros<double>((1 + count_) * padded_);
    copy_words(scoreless + padded_, slopes + padded_, count_ * padded_);
    const InverseHessian plain(diagonal_, moves_, changes_, 0, padded_, false, frame_);
    double* const multipliers = frame_.take<double>(count_);
    double* const force = frame_.take<double>(padded_);
    return constrained_step(plain, {count_, padded_, scoreless, levels, least, greatest, scales_},
                            retreat_, multipliers, force, frame_) &&
           dot(retreat_, retreat_, padded_) < kInfinity;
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
    } else if (notes_.differences < kCoarseDifferences) {
      ++notes_.differences, notes_.troubles = 0;
      go(0, kProbing);
    } else {
      notes_.phase = kEnded;
    }
  }

  const double *const scores_, *const constraints_;
  const size_t count_;
  double *const gradient_, *const force_, *const milestone_, *const stride_;
  double *const moves_, *const changes_, *const multipliers_, *const weights_;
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
  Descent(layout, run, scores, constraints, frame).learn();
  return run.notes->phase == kEnded;
}

}  // namespace gamete
