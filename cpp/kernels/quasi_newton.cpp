#include "kernels/quasi_newton.hpp"

#include <cmath>

#include "support/linear.hpp"

namespace gamete {

InverseHessian::InverseHessian(const double* diagonal, const double* moves, const double* changes,
                               size_t pairs, size_t padded, bool bold, Frame& frame)
    : padded_(padded),
      given_(diagonal),
      diagonal_(frame.take<double>(padded)),
      moves_(frame.take<double>(pairs * padded)),
      changes_(frame.take<double>(pairs * padded)),
      products_(frame.take<double>(pairs)),
      parts_(frame.take<double>(pairs)) {
  double factor = 1;
  for (size_t first = 0; first < pairs * padded; first += padded) {
    double *const move = moves_ + pairs_ * padded, *const change = changes_ + pairs_ * padded;
    fill(move, padded,
         [&](size_t i) { return at(diagonal, i) > 0 ? at(moves, first + i) : F64{}; });
    fill(change, padded,
         [&](size_t i) { return at(diagonal, i) > 0 ? at(changes, first + i) : F64{}; });
    const double product = dot(move, change, padded);
    const double rise =
        total(padded, [&](size_t i) { return at(change, i) * at(diagonal, i) * at(change, i); });
    const double length = total(padded, [&](size_t i) {
      return at(move, i) / (at(diagonal, i) > 0 ? at(diagonal, i) : splat(1.0)) * at(move, i);
    });
    if (!(product > 1e-10 * std::sqrt(rise * length))) continue;
    // Directions that no step has explored count as the flattest that any has found.
    const double ratio = bold ? length / product : product / rise;
    factor = pairs_ ? std::max(factor, ratio) : ratio;
    products_[pairs_++] = product;
  }
  fill(diagonal_, padded, [&](size_t i) { return at(diagonal, i) * factor; });
}

void InverseHessian::apply(const double* vector, double* product) const {
  fill(product, padded_, [&](size_t i) { return at(given_, i) > 0 ? at(vector, i) : F64{}; });
  for (size_t k = pairs_; k-- > 0;) {
    parts_[k] = dot(moves_ + k * padded_, product, padded_) / products_[k];
    add_scaled(product, -parts_[k], changes_ + k * padded_, padded_);
  }
  fill(product, padded_, [&](size_t i) { return at(product, i) * at(diagonal_, i); });
  for (size_t k = 0; k < pairs_; ++k) {
    const double part = dot(changes_ + k * padded_, product, padded_) / products_[k];
    add_scaled(product, parts_[k] - part, moves_ + k * padded_, padded_);
  }
}

void make_conjugate(double* move, double* change, const double* moves, const double* changes,
                    size_t pairs, size_t padded) {
  for (size_t k = pairs; k-- > 0;) {
    const double *const old_move = moves + k * padded, *const old_change = changes + k * padded;
    const double own = dot(move, change, padded), old = dot(old_move, old_change, padded);
    // On a quadratic, these two are equal.
    const double a = dot(move, old_change, padded), b = dot(old_move, change, padded);
    const double rest = own - a * b / old;
    if (!(rest > 1e-3 * own && (a - b) * (a - b) < 3e-3 * old * rest)) return;
    add_scaled(move, -a / old, old_move, padded), add_scaled(change, -a / old, old_change, padded);
  }
}

namespace {

constexpr size_t kMostActive = 256;

// The constraints that are met exactly, and the Cholesky factor of their Gram matrix.
struct ActiveSet {
  const size_t padded, capacity;
  size_t count = 0;
  size_t* const numbers;
  double *const normals, *const images, *const levels, *const multipliers;
  double *const lower, *const pivots, *const shifts;

  ActiveSet(size_t row, Frame& frame)
      : padded(row),
        capacity(std::min(padded + kWidestVector, kMostActive)),
        numbers(frame.take<size_t>(capacity)),
        normals(frame.take<double>(capacity * padded)),
        images(frame.take<double>(capacity * padded)),
        levels(frame.take<double>(capacity)),
        multipliers(frame.take<double>(capacity)),
        lower(frame.take<double>(capacity * capacity)),
        pivots(frame.take<double>(capacity)),
        shifts(frame.take<double>(capacity)) {}

  template <class Right>
  void solve_forward(size_t size, double* solved, Right right) const {
    std::fill_n(solved, capacity, 0.0);
    for (size_t j = 0; j < size; ++j)
      solved[j] =
          (right(j) - dot(lower + j * capacity, solved, round_up(j, kWidestVector))) / pivots[j];
  }

  // A little is added to the diagonal, so that constraints may depend on each other.
  void factorise_from(size_t first) {
    for (size_t i = first; i < count; ++i) {
      const auto gram = [&](size_t j) {
        return dot(normals + j * padded, images + i * padded, padded);
      };
      double* const row = lower + i * capacity;
      solve_forward(i, row, gram);
      const double own = gram(i), rest = own - dot(row, row, capacity);
      pivots[i] = std::sqrt((rest > 0 ? rest : 0) + 1e-12 * own);
    }
  }

  void drop(size_t place) {
    const auto close_gap = [&](auto* rows, size_t width) {
      std::copy(rows + (place + 1) * width, rows + count * width, rows + place * width);
    };
    close_gap(normals, padded), close_gap(images, padded);
    close_gap(numbers, 1), close_gap(levels, 1), close_gap(multipliers, 1);
    --count;
    factorise_from(place);
  }

  // Meets them all, dropping those whose multiplier falls to 0. A second pass refines.
  void settle(double* step) {
    for (int passes = 0; passes < 2 && count;) {
      solve_forward(count, shifts,
                    [&](size_t j) { return dot(normals + j * padded, step, padded) + levels[j]; });
      for (size_t j = count; j-- > 0;) {
        shifts[j] /= pivots[j];
        for (size_t i = 0; i < j; ++i) shifts[i] -= shifts[j] * lower[j * capacity + i];
      }
      double share = 1;
      size_t first = count;
      for (size_t j = 0; j < count; ++j) {
        const double own = multipliers[j] + shifts[j] < 0 ? -multipliers[j] / shifts[j] : 1;
        if (own < share) share = own, first = j;
      }
      for (size_t j = 0; j < count; ++j) {
        multipliers[j] += share * shifts[j];
        add_scaled(step, -share * shifts[j], images + j * padded, padded);
      }
      passes = first < count ? 0 : passes + 1;
      if (first < count) drop(first);
    }
  }
};

// The constraints, then the upper bounds, then the lower ones, all numbered in a row.
class AllConstraints {
 public:
  AllConstraints(const LinearConstraints& given, Frame& frame)
      : count(given.count + 2 * given.padded),
        given_(given),
        sizes_(frame.take<double>(given.count)) {
    for (size_t k = 0; k < given.count; ++k)
      sizes_[k] =
          total(given.padded, [&](size_t i) { return abs(at(slope(k), i)) * at(given.scales, i); });
  }

  double level(size_t number) const {
    if (number < given_.count) return given_.levels[number];
    return is_upper(number) ? -given_.greatest_steps[gene(number)]
                            : given_.least_steps[gene(number)];
  }

  void write_normal(size_t number, double* normal) const {
    if (number < given_.count) return copy_words(normal, slope(number), given_.padded);
    std::fill_n(normal, given_.padded, 0.0);
    normal[gene(number)] = is_upper(number) ? 1 : -1;
  }

  // By how many scales the step misses a constraint, or 0 if only by rounding.
  double excess(size_t number, const double* step, double slack) const {
    double rise, terms, size;
    if (number < given_.count) {
      rise = dot(slope(number), step, given_.padded), size = sizes_[number];
      if (!(rise + level(number) > 0)) return 0;
      terms = total(given_.padded,
                    [&](size_t i) { return abs(at(slope(number), i)) * abs(at(step, i)); });
    } else {
      rise = is_upper(number) ? step[gene(number)] : -step[gene(number)];
      terms = std::abs(rise), size = given_.scales[gene(number)];
    }
    const double over = rise + level(number);
    return over > slack * (terms + std::abs(level(number))) && size > 0 ? over / size : 0;
  }

  const size_t count;

 private:
  const double* slope(size_t number) const { return given_.slopes + (1 + number) * given_.padded; }
  bool is_upper(size_t number) const { return number < given_.count + given_.padded; }
  size_t gene(size_t number) const {
    return number - given_.count - (is_upper(number) ? 0 : given_.padded);
  }

  const LinearConstraints& given_;
  double* const sizes_;
};

}  // namespace

// A dual active-set method (Goldfarb and Idnani, 1983): from the free minimum, it keeps adding the
// most violated constraint.
bool constrained_step(const InverseHessian& inverse, const LinearConstraints& given, double* step,
                      double* multipliers, double* force, Frame& frame) {
  const size_t padded = given.padded;
  const AllConstraints all(given, frame);
  ActiveSet active(padded, frame);
  bool* const ignored = frame.zeros<bool>(all.count);
  inverse.apply(given.slopes, step);
  fill(step, padded, [&](size_t i) { return -at(step, i); });
  for (size_t round = 0; round < 3 * active.capacity && active.count < active.capacity; ++round) {
    size_t worst = all.count;
    double most = 0;
    for (size_t number = 0; number < all.count; ++number) {
      const double missed = ignored[number] ? 0 : all.excess(number, step, 1e-14);
      const size_t* const end = active.numbers + active.count;
      if (missed > most && std::find<const size_t*>(active.numbers, end, number) == end)
        most = missed, worst = number;
    }
    if (worst == all.count) break;
    const size_t place = active.count;
    double *const normal = active.normals + place * padded, *const image =
                                                                active.images + place * padded;
    all.write_normal(worst, normal);
    inverse.apply(normal, image);
    if ((ignored[worst] = !(dot(normal, image, padded) > 0))) continue;
    active.numbers[place] = worst, active.levels[place] = all.level(worst),
    active.multipliers[place] = 0;
    ++active.count;
    active.factorise_from(place);
    active.settle(step);
  }
  bool consistent = true;
  std::fill_n(multipliers, given.count, 0.0);
  copy_words(force, given.slopes, padded);
  for (size_t j = 0; j < active.count; ++j) {
    if (active.numbers[j] < given.count) multipliers[active.numbers[j]] = active.multipliers[j];
    add_scaled(force, active.multipliers[j], active.normals + j * padded, padded);
    consistent &= !(all.excess(active.numbers[j], step, 1e-6) > 1e-9);
  }
  fill(step, padded, [&](size_t i) {
    const F64 value = at(step, i);
    return value == value ? clamp(value, at(given.least_steps, i), at(given.greatest_steps, i))
                          : value;
  });
  return consistent;
}

}  // namespace gamete
