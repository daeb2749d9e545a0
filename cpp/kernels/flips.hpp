// Bit flips by count. Siblings share their draws, a half each.
#pragma once

#include "support/random.hpp"

namespace gamete {

template <class Word>
GAMETE_INLINE auto flips_any(Word pair_key, size_t side, double children) {
  return (draw(pair_key, Purpose::sites) >> 32 * side & low_bits(32)) < u64(children * 0x1p32);
}

// Up to this length, crossovers leave the top half of their first draw unused, and it is enough
// to place one flip in each child.
inline constexpr size_t kShortGenome = 32;

// For one flip in a short genome: the bit, in the child's half, or 0 if it is spared.
GAMETE_INLINE U64 single_flip(U64 pair_keys, size_t side, size_t genes, double children) {
  U64 product = multiply_halves(draw(pair_keys, Purpose::cross) >> 32, splat(genes));
  if (side) product = multiply_halves(product, splat(genes));
  const U64 bit = splat(u64{1} << 32 * side) << (product >> 32);
  return children >= 1 ? bit : flips_any(pair_keys, side, children) ? bit : U64{};
}

}  // namespace gamete
