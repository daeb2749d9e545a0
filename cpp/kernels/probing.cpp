#include "kernels/probing.hpp"

#include <cmath>

#include "kernels/costs.hpp"
#include "support/random.hpp"

namespace gamete {
namespace {

// Step lengths along a line, as multiples of the model's step: without constraints, and with.
constexpr double kLengths[2][8] = {{0x1p-8, 0x1p-5, 1.0 / 6, 0.5, 1, 2, 6, 24},
                                   {0x1p-11, 0x1p-8, 0x1p-6, 0x1p-4, 0.125, 0.25, 0.5, 1}};
constexpr size_t kFewestOnLine = 8;

GAMETE_INLINE Mask is_finite(F64 x) { return abs(x) < kInfinity; }

}  // namespace

Probing::Probing(const Layout& layout, const DescentArrays& run)
    : layout_(layout),
      run_(run),
      notes_(*run.notes),
      padded_(round_up(layout.genes, kWidestVector)),
      point_(run.vectors),
      anchor_(point_ + padded_),
      scales_(anchor_ + padded_),
      direction_(scales_ + padded_),
      diagonal_(direction_ + padded_),
      retreat_(diagonal_ + padded_),
      at_point_(run.values),
      at_anchor_(at_point_ + 1 + run.constraints),
      constrained_(run.constraints > 0) {
  for (size_t j = 0; j < layout.genes; ++j) free_ += scales_[j] > 0;
  const auto widened = [&](size_t rows) {
    return std::min(round_up(rows, run.width), run.greatest_batch);
  };
  // The second side costs nothing if the batch has room for it, and still for any line.
  const size_t room = widened(1 + free_);
  const size_t line = 1 + free_ + kFewestOnLine <= room ? kFewestOnLine : 0;
  sides_ = 1 + (notes_.differences != 0 || notes_.steps == 0 || 1 + 2 * free_ + line <= room);
  const size_t gradient = 1 + sides_ * free_;
  line_is_free_ = gradient + kFewestOnLine <= widened(gradient);
  line_is_dear_ = 1 + free_ <= 2 * widened(kFewestOnLine);

  const bool on_line = notes_.phase == kOnLine;
  cursor_ = count_within(notes_.cursor, sides_ * free_);
  const size_t left = on_line ? 0 : gradient - cursor_, retreats = notes_.retreats != 0;
  size_ = widened((on_line ? kFewestOnLine : left) + retreats);
  gradient_rows_ = std::min(left, size_);
  const size_t spare = size_ - gradient_rows_;
  const bool has_line =
      on_line || (notes_.phase == kTrying && cursor_ == 0 && spare >= kFewestOnLine);
  retreat_rows_ = std::min(retreats, spare - (has_line ? kFewestOnLine : 0));
  line_rows_ = has_line ? spare - retreat_rows_ : 0;
}

void Probing::sample(u64 key, double* genomes, Frame& frame) const {
  const size_t genes = layout_.genes, first_on_line = gradient_rows_ + retreat_rows_;
  for (size_t row = 0; row < size_; ++row) {
    const auto write = [&](auto value) {
      by_vectors(genes, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
        store_first(genomes + row * genes + i, clamp(value(i), low(i), high(i)) + 0.0, lanes);
      });
    };
    const auto from_anchor = [&](double length, const double* step) {
      write([&](size_t i) { return at(anchor_, i) + length * at(step, i); });
    };
    if (row < gradient_rows_) {
      write([&](size_t i) { return at(point_, i); });
    } else if (row < first_on_line) {
      from_anchor(1, retreat_);
    } else if (line_rows_) {
      from_anchor(line_length(row - first_on_line), direction_);
    } else {
      // A look around, mostly close by.
      write([&](size_t i) {
        const F64 noise = 2.0 * unit(draws(row_key(key, row), Purpose::sample, i)) - 1.0;
        return at(point_, i) + noise * noise * noise * 2.0 * at(scales_, i);
      });
    }
  }
  if (!gradient_rows_) return;
  const double* const offsets = probe_offsets(frame);
  for_each_probe([&](size_t row, size_t side, size_t j) {
    genomes[row * genes + j] =
        std::clamp(point_[j] + offsets[side * padded_ + j], layout_.low[j], layout_.high[j]) + 0.0;
  });
}

double Probing::line_length(size_t number) const {
  const double* const table = kLengths[constrained_];
  const double place = double(number * 7) / double(line_rows_ - 1);
  const size_t k = std::min<size_t>(size_t(place), 6);
  return notes_.reach * (table[k] + (place - double(k)) * (table[k + 1] - table[k]));
}

const double* Probing::probe_offsets(Frame& frame) const {
  double* const offsets = frame.take<double>(2 * padded_);
  along(padded_, [&](size_t i) {
    const F64 point = at(point_, i), size = max(abs(point), 0.1 * at(scales_, i));
    F64 step = 1e-4 * size;
    if (notes_.steps == 0) {
      step = std::max(notes_.blur, 1e-4) * at(scales_, i) + 1e-9 * size;
    } else if (notes_.differences != kCoarseDifferences) {
      // Where rounding and curvature do equal harm.
      step = square_root(1e-15 * std::abs(at_anchor_[0]) * at(diagonal_, i));
      step =
          clamp(step, (constrained_ ? 1e-7 : 1e-10) * size, 1e-7 * size) * double(2 * sides_ - 1);
    }
    step = min(step, (high(i) - low(i)) / 4.0);
    const F64 first = point + step <= high(i) ? step : -step;
    const F64 second =
        ((point - first >= low(i)) & (point - first <= high(i))) ? -first : 2.0 * first;
    store(offsets + i, (point + first) - point);
    store(offsets + padded_ + i, (point + second) - point);
  });
  return offsets;
}

void Probing::differentiate(double* slopes, double* curvatures, Frame& frame) const {
  const double* const offsets = probe_offsets(frame);
  for (size_t k = 0; k <= run_.constraints; ++k) {
    along(padded_, [&](size_t i) {
      const auto usable = [&](F64 x) { return ((at(scales_, i) > 0) & is_finite(x)) ? x : F64{}; };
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

}  // namespace gamete
