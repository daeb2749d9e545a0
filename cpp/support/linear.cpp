#include "support/linear.hpp"

#include <cmath>

namespace gamete {

void multiply_by_upper(const double* rows, size_t count, const double* upper, size_t size,
                       size_t padded, double* products) {
  for (size_t first = 0; first < count * padded; first += kRowsAtOnce * padded) {
    along(padded, [&](size_t i) GAMETE_INLINE_LAMBDA {
      F64 sums[kRowsAtOnce] = {};
      for (size_t j = 0, end = std::min(size, i + kLanes); j < end; ++j) {
        const F64 entries = at(upper, j * padded + i);
        for (size_t r = 0; r < kRowsAtOnce; ++r) sums[r] += rows[first + r * padded + j] * entries;
      }
      for (size_t r = 0; r < kRowsAtOnce; ++r) store(products + first + r * padded + i, sums[r]);
    });
  }
}

void divide_by_upper(double* row, const double* upper, size_t size, size_t padded) {
  for (size_t j = 0; j < size; ++j, upper += padded) {
    const double solved = row[j] / upper[j];
    for (size_t i = j / kLanes * kLanes; i < padded; i += kLanes) {
      const F64 rest = at(row, i) - solved * at(upper, i);
      store(row + i, lane_numbers() + i == j ? splat(solved) : rest);
    }
  }
}

void add_outer_products(double* matrix, double decay, const double* weighted, const double* rows,
                        size_t count, size_t size, size_t padded) {
  for (size_t j = 0; j < size; j += kRowsAtOnce) {
    const size_t here = std::min(kRowsAtOnce, size - j);
    for (size_t i = j / kWidestVector * kWidestVector; i < padded; i += kLanes) {
      F64 sums[kRowsAtOnce] = {};
      for (size_t k = 0; k < count * padded; k += padded) {
        const F64 entries = at(rows, k + i);
        for (size_t r = 0; r < kRowsAtOnce; ++r) sums[r] += weighted[k + j + r] * entries;
      }
      for (size_t r = 0; r < kRowsAtOnce; ++r) {
        double* const entries = matrix + (j + r) * padded + i;
        if (r < here) store(entries, decay * at(entries, 0) + sums[r]);
      }
    }
  }
}

double factorise(const double* matrix, size_t size, size_t padded, double* upper) {
  double least = 1e300;
  for (size_t j = 0; j < size; ++j) {
    double* const row = upper + j * padded;
    const size_t first = j / kLanes * kLanes;
    // Several vectors at a time, since each one's subtractions depend on each other.
    size_t i = first;
    const auto reduce = [&]<size_t kVectors>() GAMETE_INLINE_LAMBDA {
      for (; i + kVectors * kLanes <= padded; i += kVectors * kLanes) {
        F64 rests[kVectors];
        for (size_t v = 0; v < kVectors; ++v) rests[v] = at(matrix, j * padded + i + v * kLanes);
        for (const double* above = upper; above < row; above += padded) {
          for (size_t v = 0; v < kVectors; ++v) rests[v] -= above[j] * at(above, i + v * kLanes);
        }
        for (size_t v = 0; v < kVectors; ++v) store(row + i + v * kLanes, rests[v]);
      }
    };
    reduce.template operator()<4>(), reduce.template operator()<1>();
    if (!(row[j] > 1e-15 * matrix[j * padded + j])) return 0;
    const double pivot = std::sqrt(row[j]), inverse = 1 / pivot;
    least = std::min(least, pivot);
    for (i = first; i < padded; i += kLanes)
      store(row + i, less(lane_numbers() + i, splat(u64{j})) ? F64{} : at(row, i) * inverse);
  }
  return least;
}

}  // namespace gamete
