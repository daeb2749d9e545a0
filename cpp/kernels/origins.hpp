#pragma once

#include "kernels/generation.hpp"
#include "support/simd_rows.hpp"

namespace gamete {

// The later of the two members that the child copies, or kNew.
GAMETE_INLINE i64 origin_of(const u64* child, const u64* members, i64 own, i64 other,
                            size_t words) {
  static_assert(kNew == -1);
  const auto if_copied = [&](i64 member) GAMETE_INLINE_LAMBDA {
    return member | (i64{same_words(child, members + size_t(member) * words, words)} - 1);
  };
  return std::max(if_copied(own), if_copied(other));
}

}  // namespace gamete
