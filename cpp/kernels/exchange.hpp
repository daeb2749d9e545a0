// One-point, two-point and uniform crossover as masks of the bits that two parents exchange.
// They serve genes of any width.
#pragma once

#include "kernels/crossover.hpp"
#include "support/random.hpp"

namespace gamete {

// The top half of a pair's first draw says whether it crosses; the rest is the operator's.
GAMETE_INLINE Mask crosses(U64 first_draw, double rate) {
  return less(first_draw >> 32, splat(u64(rate * 0x1p32)));
}

class Exchange {
 public:
  // The exchanged bits are begin .. end - 1.
  struct Span {
    U64 begin, end;
  };

  Exchange(const Crossover& crossover, const Layout& layout)
      : kind_(crossover.kind), genes_(layout.genes), gene_bits_(layout.gene_bits) {
    if (gene_bits_ == 1) return;
    for (size_t gene = 0; gene < 64 / gene_bits_; ++gene) {
      lowest_ |= u64{1} << gene * gene_bits_;
      diagonal_ |= u64{1} << gene * (gene_bits_ + 1);
    }
  }

  bool uniform() const { return kind_ == Crossover::Kind::uniform; }

  // Cuts fall between genes, and two cuts differ wherever there is room.
  GAMETE_INLINE Span span(U64 keys, U64 first_draw) const {
    const U64 cut = below(first_draw, genes_ - 1) + 1;
    if (kind_ == Crossover::Kind::one_point || genes_ < 3) return {bits(cut), bits(splat(genes_))};
    const U64 drawn = below(draw(keys, Purpose::cross), genes_ - 2) + 1;
    const Mask before = less(drawn, cut);
    return {bits(before ? drawn : cut), bits(before ? cut : drawn + 1)};
  }

  static GAMETE_INLINE U64 mask(const Span& span, U64 word) {
    return from(span.begin, word) & ~from(span.end, word);
  }

  // Gene g takes bit g % 64 of the pair's draw g / 64.
  template <class Body>
  static GAMETE_INLINE void by_bit_coins(u64 key, size_t words, Body body) {
    by_draws(words, counter(key, Purpose::cross), kStep, body);
  }
  GAMETE_INLINE U64 wide_coins(u64 key, size_t first_word) const {
    const int spread = 6 - std::countr_zero(gene_bits_);
    const size_t gene = first_word << spread;
    const U64 tossed =
        splat(draw(key, Purpose::cross, gene / 64) >> gene % 64) >> (lane_numbers() << spread);
    if (gene_bits_ == 64) return 0 - (tossed & 1);
    const u64 highest = lowest_ << (gene_bits_ - 1);
    const U64 own = (tossed & low_bits(size_t{1} << spread)) * lowest_ & diagonal_;
    const U64 tops = (own + (highest - lowest_)) & highest;
    return (tops << 1) - (tops >> (gene_bits_ - 1));
  }

  // For bit strings of one word, a pair to a lane.
  static GAMETE_INLINE U64 lane_coins(U64 keys) { return draw(keys, Purpose::cross); }
  GAMETE_INLINE U64 lane_masks(U64 keys, double rate) const {
    if (uniform() && rate >= 1) return lane_coins(keys);
    const U64 first_draw = draw(keys, Purpose::whether_to_cross);
    const U64 masks = uniform() ? lane_coins(keys) : mask(span(keys, first_draw), U64{});
    return crosses(first_draw, rate) ? masks : U64{};
  }

 private:
  GAMETE_INLINE U64 bits(U64 genes) const { return genes << std::countr_zero(gene_bits_); }

  // The word's share of all bits from `bit` on.
  static GAMETE_INLINE U64 from(U64 bit, U64 word) {
    const U64 offset = bit - (word << 6);
    return less(offset, splat(u64{64})) ? ~U64{} << (less(offset, U64{}) ? U64{} : offset & 63)
                                        : U64{};
  }

  Crossover::Kind kind_;
  size_t genes_, gene_bits_;
  u64 lowest_ = 0, diagonal_ = 0;
};

}  // namespace gamete
