// Crossovers work in place on a chunk of pairs, in scratch rows of Layout::stride() words.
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
struct Kin {
  const u64* const* population;
  const i64 *left, *right;
  size_t size;
};

struct Pairs {
  u64 *left, *right;
  const u64* keys;
  size_t count;
  bool both;  // Otherwise only the left child is wanted.
  Kin kin;
};

bool fits(const Crossover& crossover, Family family);
void cross(const Crossover& crossover, const Layout& layout, const Pairs& pairs, Scratch& scratch);

// By family, for `cross`. `chosen` lists the pairs that the rate lets through.
void cross_numbers(const Crossover& crossover, const Layout& layout, const Pairs& pairs,
                   const i64* chosen, size_t count);
void cross_permutations(const Crossover& crossover, const Layout& layout, const Pairs& pairs,
                        const i64* chosen, size_t count, Scratch& scratch);

}  // namespace gamete
