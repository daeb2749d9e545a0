// Mutations work in place on a chunk of genomes, in scratch rows of Layout::stride() words.
#pragma once

#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

struct Mutation {
  enum class Kind {
    none,
    bit_flip,
    random_reset,
    polynomial,
    gaussian,
    swap,
    insertion,
    inversion,
    scramble,
  };
  Kind kind = Kind::none;
  double rate = 0, eta = 0, sigma = 0;
  // Bit flips by count, where one of these is not 0; `rate` is then the share of children.
  size_t per_child = 0, per_population = 0;
  size_t longest = 1;  // The most items that an insertion moves.
};

struct Rows {
  u64* words;
  const u64* keys;
  size_t count;
};

bool fits(const Mutation& mutation, const Layout& layout);
void mutate(const Mutation& mutation, const Layout& layout, const Rows& rows, Scratch& scratch);

// `lefts` has the pairs' keys. Second children are `distance` rows after the first in their run.
void mutate_pairs(const Mutation& mutation, const Layout& layout, const Rows& lefts, u64* rights,
                  size_t distance, Scratch& scratch);

// For `per_population`, which `mutate` leaves alone: flips that many different bits of `count`
// stored genomes.
void flip_among(size_t flips, const Layout& layout, u64* genomes, size_t count, u64 key,
                Scratch& scratch);

}  // namespace gamete
