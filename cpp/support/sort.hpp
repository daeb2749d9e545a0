#pragma once

#include "support/scratch.hpp"

namespace gamete {

// Rearranges the indices in `order` by ascending values[index * stride], keeping ties as they
// are. No value may be NaN.
void sort_by(const double* values, size_t stride, i64* order, size_t count, Scratch& scratch);

// The indices 0 .. count - 1 by ascending value, ties by index.
void stable_order(const double* values, i64* order, size_t count, Scratch& scratch);

// 0 .. count - 1 in a uniformly random order: sorted by the key's draws.
void random_order(u64 key, i64* order, size_t count, Scratch& scratch);

}  // namespace gamete
