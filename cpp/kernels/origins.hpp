#pragma once

#include "kernels/generation.hpp"
#include "support/simd_rows.hpp"

namespace gamete {

// The later of the two individuals that the child copies, or kNew.
GAMETE_INLINE i64 origin_of(const u64* child, const u64* individuals, i64 own, i64 other,
                            size_t words) {
  static_assert(kNew == -1);
  const auto if_copied = [&](i64 individual) GAMETE_INLINE_LAMBDA {
    return individual |
           (i64{same_words(child, individuals + size_t(individual) * words, words)} - 1);
  };
  return std::max(if_copied(own), if_copied(other));
}

}  // namespace gamete
