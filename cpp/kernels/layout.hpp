// How a genome is stored: a row of 64-bit words, with unused bits zero.
#pragma once

#include <algorithm>
#include <vector>

#include "support/types.hpp"

namespace gamete {

// Genes of 1, 16, 64 and 32 bits; `opaque` genes have any whole number of bytes and no meaning.
// `parts` are several layouts one after the other, each from the start of a word.
enum class Family { bits, symbols, numbers, permutation, opaque, parts };

// The kinds of gene among numbers, all held as doubles.
inline constexpr u64 kReal = 0, kInteger = 1, kChoice = 2;

struct Layout {
  Family family;
  size_t genes, gene_bits, alphabet;
  // For numbers: an entry per gene, and zeros up to a whole vector.
  std::vector<double> low, high;
  // Where genomes are sampled, which also sets the size of a mutation: within the bounds, or near
  // the start where there are none.
  std::vector<double> home_low, home_high;
  std::vector<u64> kinds;
  bool all_real, home_is_all;

  size_t ones;  // The size of a subset, or 0 where any number of bits may be set.
  std::vector<Layout> parts;
  size_t word_count;

  size_t words() const { return word_count; }

  // Such genomes can lie side by side in a vector, one to a lane.
  bool fits_lane() const { return family == Family::bits && genes <= 64 && !ones; }

  static constexpr size_t kLargestChunk = 128;

  // Rows that operators take at a time, so that they stay in the first-level cache.
  size_t chunk() const { return std::min(kLargestChunk, divide_up(1024, words())); }
};

// Integers that alias the words they are stored in.
using Symbol = u16 __attribute__((may_alias));
using Item = u32 __attribute__((may_alias));

}  // namespace gamete
