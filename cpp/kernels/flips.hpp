// Which bits flip, a genome to a lane.
#pragma once

#include <cmath>

#include "support/random.hpp"

namespace gamete {

// For flips by count. Siblings share their draws, a half each.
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

// A few flips at a rate, with no logarithm and no search for repeats: a genome takes a Poisson
// number of hits at uniform places, each of which inverts its bit. The hits of different bits are
// then independent, and the mean is such that a bit's are odd at exactly the rate.
class Hits {
 public:
  static constexpr size_t kMost = 28;

  static bool suits(double rate, size_t genes) {
    return rate <= 0.25 && rate * double(genes) <= 3 && genes <= 1 << 20;
  }

  Hits(double rate, size_t genes)
      : genes_(genes),
        per_word_(std::max<size_t>(1, 20 / size_t(std::bit_width((genes - 1) | 1)))) {
    const double mean = -0.5 * std::log1p(-2 * rate) * double(genes);
    double chance = std::exp(-mean), total = 0;
    for (size_t k = 0; k < kMost; ++k, chance *= mean / double(k)) {
      thresholds_[k] = u64((total += chance) * 0x1p32 + 0.5);
      if (thresholds_[k] >> 32) break;
    }
  }

  size_t genes() const { return genes_; }
  u64 threshold(size_t hit) const { return thresholds_[hit]; }

  // A genome has hit number k if the top half of its first draw reaches threshold k.
  GAMETE_INLINE Mask has(U64 luck, size_t hit) const {
    return less(splat(thresholds_[hit] - 1), luck);
  }

  // The low half of each draw gives several places in turn, as many as 20 bits could name.
  size_t per_word() const { return per_word_; }
  GAMETE_INLINE U64 next_place(U64& bits) const {
    return (bits = multiply_halves(bits, splat(genes_))) >> 32;
  }

  // For genomes that fit a lane.
  GAMETE_INLINE U64 flips(U64 keys) const {
    U64 bits = draw(keys, Purpose::sites), flipped{};
    const U64 luck = bits >> 32;
    for (size_t hit = 0;; bits = draw(keys, Purpose::sites, hit / per_word_)) {
      for (const size_t end = hit + std::min<size_t>(per_word_, kMost - hit); hit < end; ++hit) {
        const U64 bit = splat(u64{1}) << next_place(bits);
        flipped = has(luck, hit) ? flipped ^ bit : flipped;
      }
      if (!bits_of(has(luck, hit))) return flipped;
    }
  }

 private:
  size_t genes_, per_word_;
  std::array<u64, kMost + 1> thresholds_ = [] {
    std::array<u64, kMost + 1> never;
    never.fill(u64{1} << 32);
    return never;
  }();
};

}  // namespace gamete
