#include "kernels/cmaes.hpp"

#include <cmath>

#include "kernels/costs.hpp"
#include "kernels/numbers.hpp"
#include "support/linear.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

// Box and Muller (1958). Each eight draws give eight cosines and then eight sines.
void draw_normals(u64 key, double* normals, size_t count) {
  for (size_t block = 0; block < count; block += 2 * kWidestVector) {
    for (size_t i = 0; i < kWidestVector; i += kLanes) {
      const U64 word = draws(key, Purpose::sample, block / 2 + i);
      const F64 radius = square_root(-2.0 * log(unit(word << 32)));
      const F64 squared = sine_squared(unit(word & ~low_bits(33)));
      const F64 sine = 2.0 * square_root(squared * (1.0 - squared));
      store(normals + block + i, radius * (1.0 - 2.0 * squared));
      store(normals + block + kWidestVector + i, radius * (F64)((U64)sine | word >> 32 << 63));
    }
  }
}

class Update {
 public:
  Update(const Layout& layout, const Distribution& run, Frame& frame)
      : layout_(layout),
        run_(run),
        rates_(*run.rates),
        progress_(*run.progress),
        genes_(layout.genes),
        padded_(round_up(genes_, kWidestVector)),
        shift_(frame.zeros<double>(padded_)),
        normal_shift_(frame.zeros<double>(padded_)),
        weights_(frame.take<double>(run.size)),
        frame_(frame) {}

  // False if the distribution has broken down.
  bool learn(const i64* order) {
    for (size_t rank = 0; rank < run_.size; ++rank) weigh(size_t(order[rank]), run_.weights[rank]);
    along(padded_, [&](size_t i) GAMETE_INLINE_LAMBDA {
      const F64 moved = at(run_.mean, i) + at(run_.scales, i) * at(shift_, i);
      // From a little outside a bound, most genomes land exactly on it.
      const F64 margin = 2.0 * at(run_.scales, i);
      store(run_.mean + i,
            clamp(moved, at(layout_.low.data(), i) - margin, at(layout_.high.data(), i) + margin));
    });
    const double log_step = follow_paths();
    learn_scales(log_step);
    ++progress_.age;
    return !run_.factor || learn_correlations();
  }

  // Whether no step is large enough to matter, or one is too large to make sense.
  bool is_spent() const {
    U64 matters{}, absurd{};
    along(padded_, [&](size_t i) GAMETE_INLINE_LAMBDA {
      const F64 scale = at(run_.scales, i), least = at(run_.least_scales, i);
      matters |= (U64)(scale > 1e-15 * abs(at(run_.mean, i)) + least);
      absurd |= ~(U64)(scale < 1e200);
    });
    return !any(matters) || any(absurd);
  }

 private:
  // A genome that was repaired or sampled long ago counts by the step that it really took. That is
  // shortened if it is unlikely, and never weighs against (Hansen, 2011).
  void weigh(size_t row, double weight) {
    double *const step = run_.steps + row * padded_, *const normal = run_.normals + row * padded_;
    const auto count = double(genes_);
    if (take_real_step(run_.genomes + row * genes_, step)) {
      weight = std::max(weight, 0.0);
      if (weight > 0) {
        copy_words(normal, step, padded_);
        if (run_.factor) divide_by_upper(normal, run_.factor, genes_, padded_);
        const double longest = std::sqrt(count) + 2 * count / (count + 2);
        const double shrink = std::min(longest / std::sqrt(dot(normal, normal, padded_)), 1.0);
        along(padded_, [&](size_t i) GAMETE_INLINE_LAMBDA {
          store(step + i, shrink * at(step, i)), store(normal + i, shrink * at(normal, i));
        });
      }
    }
    if (weight > 0) {
      add_scaled(shift_, weight, step, padded_), add_scaled(normal_shift_, weight, normal, padded_);
    }
    weight_sum_ += weight;
    weights_[row] = weight < 0 ? weight * count / (dot(normal, normal, padded_) + 1e-30) : weight;
  }

  bool take_real_step(const double* genome, double* step) const {
    U64 changed{};
    by_vectors(genes_, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
      const F64 mean = at(run_.mean, i), scale = at(run_.scales, i);
      const F64 sampled = mean + scale * at(step, i), real = load_first<F64>(genome + i, lanes);
      const Mask differs = (real != NumberGenes(layout_, i).nearest_allowed(sampled)) & (scale > 0);
      if (!bits_of(differs)) return;
      const F64 taken = clamp((real - mean) / scale, splat(-1e50), splat(1e50));
      store(step + i, differs ? taken : at(step, i));
      changed |= (U64)differs;
    });
    return any(changed);
  }

  void follow(double* path, double rate, double gain, const double* shift) const {
    const double factor = gain * std::sqrt(rate * (2 - rate) * rates_.effective_parents);
    along(padded_, [&](size_t i) GAMETE_INLINE_LAMBDA {
      store(path + i, (1 - rate) * at(path, i) + factor * at(shift, i));
    });
  }

  // Returns the logarithm of the change in the step size.
  double follow_paths() {
    const double rate = rates_.step_path, count = double(genes_);
    follow(run_.step_path, rate, 1, normal_shift_);
    progress_.path_variance = (1 - rate) * (1 - rate) * progress_.path_variance + rate * (2 - rate);
    const double squared = dot(run_.step_path, run_.step_path, padded_);
    // While the step size must still grow, the other paths wait.
    const double gain = squared < progress_.path_variance * (2 + 4 / (count + 1)) * count;
    follow(run_.shape_path, rates_.shape_path, gain, shift_);
    follow(run_.scale_path, rates_.scale_path, gain, shift_);
    const double excess =
        std::sqrt(squared) / rates_.expected_length - std::sqrt(progress_.path_variance);
    // On a plateau the ranks say nothing, and only larger steps can leave it.
    return std::min(rate / rates_.step_damping * excess, 1.0) + (progress_.flat_ages > 0 ? 0.1 : 0);
  }

  // The stronger the correlations, the more a change of one gene's scale would disturb them.
  void learn_scales(double log_step) {
    const double damping = run_.factor ? 6 * std::max(1.0, 2 / progress_.least_pivot - 2) : 2;
    along(padded_, [&](size_t i) GAMETE_INLINE_LAMBDA {
      F64 variance{};
      for (size_t row = 0; row < run_.size; ++row) {
        const F64 step = at(run_.steps, row * padded_ + i);
        variance += weights_[row] * step * step;
      }
      const F64 path = at(run_.scale_path, i);
      const F64 change =
          rates_.scale_one * (path * path - 1.0) + rates_.scale_mu * (variance - weight_sum_);
      const F64 scale =
          at(run_.scales, i) * exp(clamp(change / damping, splat(-1.0), splat(1.0)) + log_step);
      // An integer that could no longer change would be lost to the search.
      store(run_.scales + i,
            load(&layout_.kinds[i]) == kReal ? scale : max(scale, at(run_.least_scales, i)));
    });
  }

  bool learn_correlations() {
    const size_t rows = run_.size + 1;
    copy_words(run_.steps + run_.size * padded_, run_.shape_path, padded_);
    double* const weighted = frame_.take<double>(rows * padded_);
    for (size_t row = 0; row < rows; ++row) {
      const double weight = row < run_.size ? rates_.rank_mu * weights_[row] : rates_.rank_one;
      along(padded_, [&](size_t i) GAMETE_INLINE_LAMBDA {
        store(weighted + row * padded_ + i, weight * at(run_.steps, row * padded_ + i));
      });
    }
    const double decay = 1 - rates_.rank_one - rates_.rank_mu * weight_sum_;
    add_outer_products(run_.correlations, decay, weighted, run_.steps, rows, genes_, padded_);
    if (std::fmod(progress_.age, rates_.factor_interval) != 0) return true;
    move_variances_to_scales();
    progress_.least_pivot = factorise(run_.correlations, genes_, padded_, run_.factor);
    return progress_.least_pivot > 0;
  }

  void move_variances_to_scales() {
    double* const inverses = shift_;
    for (size_t j = 0; j < padded_; ++j)
      inverses[j] = j < genes_ ? run_.correlations[j * padded_ + j] : 1;
    along(padded_, [&](size_t i) GAMETE_INLINE_LAMBDA {
      const F64 deviation = square_root(max(at(inverses, i), splat(1e-20))),
                inverse = 1.0 / deviation;
      store(inverses + i, inverse), store(run_.scales + i, at(run_.scales, i) * deviation);
      store(run_.shape_path + i, at(run_.shape_path, i) * inverse);
    });
    for (size_t j = 0; j < genes_; ++j) {
      double* const row = run_.correlations + j * padded_;
      for (size_t i = j / kWidestVector * kWidestVector; i < padded_; i += kLanes)
        store(row + i, at(row, i) * inverses[j] * at(inverses, i));
    }
  }

  const Layout& layout_;
  const Distribution& run_;
  const Rates rates_;
  Progress& progress_;
  const size_t genes_, padded_;
  double *const shift_, *const normal_shift_, *const weights_;
  double weight_sum_ = 0;
  Frame& frame_;
};

// Whether the scores say that going on is of no use. `sorted` gives them from best to worst.
template <class Sorted>
bool has_stalled(const Distribution& run, Sorted sorted) {
  Progress& progress = *run.progress;
  const double best = sorted(0), median = sorted(run.size / 2),
               spread = sorted(3 * run.size / 4) - best;
  progress.flat_ages = sorted(3 * run.size / 4) == best ? progress.flat_ages + 1 : 0;
  if (median < progress.best_median)
    progress.best_median = median, progress.median_age = progress.age;
  // How far the scores have fallen lately, which a narrow valley makes far more than their spread.
  const double gain = progress.best - best;
  progress.best = progress.best < kInfinity && best < kInfinity
                      ? progress.best - gain / (10 + run.rates->patience / 8)
                      : best;
  const double promise = std::max(spread, std::abs(gain));
  const bool converged =
      promise < 1e-13 * std::abs(best) || promise < 1e-2 * (best - progress.best_ever);
  return converged || progress.flat_ages > 10 ||
         progress.age - progress.median_age > run.rates->patience;
}

// A genome is clipped to the bounds for its score. It is then ranked a little lower for the squared
// length, in scales, of what was clipped off (Hansen and others, 2009). False if nothing was.
bool measure_overshoots(const Layout& layout, const Distribution& run, double* overshoots) {
  const size_t genes = layout.genes, padded = round_up(genes, kWidestVector);
  bool some = false;
  for (size_t row = 0; row < run.size; ++row) {
    overshoots[row] = total(padded, [&](size_t i) GAMETE_INLINE_LAMBDA {
      const F64 scale = at(run.scales, i),
                sampled = at(run.mean, i) + scale * at(run.steps, row * padded + i);
      const F64 inside = clamp(sampled, at(layout.low.data(), i), at(layout.high.data(), i));
      if (i >= genes || !bits_of(inside != sampled)) return F64{};
      const F64 over = (sampled - inside) / scale;
      return ((load_first<F64>(run.genomes + row * genes + i, genes - i) == inside) & (scale > 0))
                 ? over * over
                 : F64{};
    });
    some |= overshoots[row] > 0;
  }
  return some;
}

}  // namespace

void sample_distribution(const Layout& layout, const Distribution& run, u64 key) {
  const size_t genes = layout.genes, padded = round_up(genes, kWidestVector);
  draw_normals(key, run.normals, run.size * padded);
  for (size_t row = 0; row < run.size && genes < padded; ++row) {
    double* const last = run.normals + (row + 1) * padded - kWidestVector;
    for (size_t i = 0; i < kWidestVector; i += kLanes)
      store(last + i,
            less(lane_numbers() + i, splat(u64{genes % kWidestVector})) ? at(last, i) : F64{});
  }
  if (run.factor) {
    multiply_by_upper(run.normals, run.size, run.factor, genes, padded, run.steps);
  } else {
    copy_words(run.steps, run.normals, run.size * padded);
  }
  for (size_t row = 0; row < run.size; ++row) {
    by_vectors(genes, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
      const F64 sampled = at(run.mean, i) + at(run.scales, i) * at(run.steps, row * padded + i);
      store_first(run.genomes + row * genes + i, NumberGenes(layout, i).nearest_allowed(sampled),
                  lanes);
    });
  }
}

bool update_distribution(const Layout& layout, const Distribution& run, const double* scores,
                         const double* violations, Scratch& scratch) {
  Frame frame(scratch);
  double* const keys = frame.take<double>(run.size);
  i64* const order = frame.take<i64>(run.size);
  for (size_t row = 0; row < run.size; ++row) keys[row] = cost_of(scores[row]);
  stable_order(keys, order, run.size, scratch);
  if (violations) {
    for (size_t row = 0; row < run.size; ++row)
      keys[row] = Merit(scores[row], violations[row]).violation;
    sort_by(keys, 1, order, run.size, scratch);
  }
  // While most are infeasible, progress is that of the violations.
  const bool feasible =
      !violations || keys[order[run.size / 2]] == 0 || keys[order[0]] == kInfinity;
  const bool stalled = has_stalled(run, [&](size_t rank) {
    return feasible ? cost_of(scores[order[rank]]) : keys[order[rank]];
  });
  double* const penalised = frame.take<double>(run.size);
  if (measure_overshoots(layout, run, penalised)) {
    const auto cost = [&](size_t rank) { return cost_of(scores[order[rank]]); };
    const double spread = std::abs(cost(run.size / 2) - cost(0));
    const double weight = spread < 1e300 ? spread / double(layout.genes) : 0;
    for (size_t row = 0; row < run.size; ++row)
      penalised[row] = cost_of(scores[row]) + weight * penalised[row];
    stable_order(penalised, order, run.size, scratch);
    if (violations) sort_by(keys, 1, order, run.size, scratch);
  }
  Update update(layout, run, frame);
  return !update.learn(order) || (stalled && feasible) || update.is_spent();
}

}  // namespace gamete
