// Crossovers read a chunk of pairs where they lie, and write the children where they are wanted.
#pragma once

#include "kernels/layout.hpp"
#include "support/parallel.hpp"

namespace gamete {

struct Crossover {
  enum class Kind {
    none,
    one_point,
    two_point,
    uniform,
    sbx,
    blend,
    differential,
    order,
    partially_mapped,
    edge_recombination,
    inver_over,
  };
  Kind kind = Kind::none;
  double rate = 1, eta = 0, alpha = 0, gene_rate = 1, weight_low = 0, weight_high = 0;
  bool greedy = false;
};

// Where each pair came from, for differential variation, which needs two more genomes.
struct Lineage {
  const u64* const* population;
  const i64 *left, *right;
  size_t size, words;
};

// An entry per pair in each array, with a spare vector at its end.
struct Pairs {
  const u64 *const *left, *const *right;
  u64 *const *left_child, *const *right_child;
  const u64* keys;
  size_t count;
  bool both;  // Otherwise the right child is not wanted, though it may be written.
  Lineage lineage;
};

bool fits(const Crossover& crossover, Family family);
void cross(const Crossover& crossover, const Layout& layout, const Pairs& pairs, Scratch& scratch);

// The same, in place, for genomes that fit a lane.
void cross_lanes(const Crossover& crossover, const Layout& layout, u64* lefts, u64* rights,
                 const u64* keys, size_t count);

// By family, for `cross`. `chosen` lists the pairs that the rate lets through.
void cross_numbers(const Crossover& crossover, const Layout& layout, const Pairs& pairs,
                   const i64* chosen, size_t count);
void cross_permutations(const Crossover& crossover, const Layout& layout, const Pairs& pairs,
                        const i64* chosen, size_t count, Scratch& scratch);

}  // namespace gamete
