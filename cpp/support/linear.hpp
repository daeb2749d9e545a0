// Linear algebra that sums in a fixed order, so that every instruction set gives the same bits.
// BLAS does not. Rows are padded with zeros to a multiple of kWidestVector.
#pragma once

#include "support/math.hpp"

namespace gamete {

GAMETE_INLINE F64 at(const double* values, size_t i) { return load<F64>(values + i); }

// Calls body(i) for each vector of a padded row.
template <class Body>
GAMETE_INLINE void along(size_t padded, Body body) {
  for (size_t i = 0; i < padded; i += kLanes) body(i);
}

// Sets each vector of a padded row to value(i).
template <class Value>
GAMETE_INLINE void fill(double* row, size_t padded, Value value) {
  for (size_t i = 0; i < padded; i += kLanes) store(row + i, value(i));
}

// The sum of term(i) over a padded row, through eight accumulators at any vector width.
template <class Term>
GAMETE_INLINE double total(size_t padded, Term term) {
  constexpr size_t kSums = kWidestVector / kLanes;
  F64 sums[kSums] = {};
  for (size_t first = 0; first < padded; first += kWidestVector) {
    for (size_t k = 0; k < kSums; ++k) sums[k] += term(first + k * kLanes);
  }
  for (size_t half = kSums / 2; half > 0; half /= 2) {
    for (size_t k = 0; k < half; ++k) sums[k] += sums[k + half];
  }
  return sum(sums[0]);
}

GAMETE_INLINE double dot(const double* a, const double* b, size_t padded) {
  return total(padded, [&](size_t i) GAMETE_INLINE_LAMBDA { return at(a, i) * at(b, i); });
}

GAMETE_INLINE void add_scaled(double* to, double factor, const double* values, size_t padded) {
  along(padded,
        [&](size_t i) GAMETE_INLINE_LAMBDA { store(to + i, at(to, i) + factor * at(values, i)); });
}

// The square matrices below have `size` rows of `padded` entries, and only their upper triangles
// count. `rows` may be read and written up to a multiple of kRowsAtOnce.
inline constexpr size_t kRowsAtOnce = 4;

// products = rows * upper, where `upper` is zero below its diagonal.
void multiply_by_upper(const double* rows, size_t count, const double* upper, size_t size,
                       size_t padded, double* products);

// The inverse of that, for one row, in place.
void divide_by_upper(double* row, const double* upper, size_t size, size_t padded);

// matrix = decay * matrix + the sum over k of outer(weighted[k], rows[k]).
void add_outer_products(double* matrix, double decay, const double* weighted, const double* rows,
                        size_t count, size_t size, size_t padded);

// The Cholesky factor, with matrix = transposed(upper) * upper. Returns its least diagonal entry,
// or 0 if the matrix is not positive definite.
double factorise(const double* matrix, size_t size, size_t padded, double* upper);

}  // namespace gamete
