// Mutations work in place on a chunk of genomes.
#pragma once

#include <optional>

#include "kernels/flips.hpp"
#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

struct Mutation {
  enum class Kind {
    none,
    bit_flip,
    bit_swap,
    random_reset,
    polynomial,
    gaussian,
    swap,
    insertion,
    inversion,
    scramble,
    bit_burst,
  };
  Kind kind = Kind::none;
  double rate = 0, eta = 0, sigma = 0;
  // Bit flips by count, where one of these is not 0; `rate` is then the share of children.
  size_t per_child = 0, per_population = 0;
  std::optional<Hits> hits;  // For bit flips at a low rate.
  size_t longest = 1;        // The most items that an insertion moves.
  bool one_gene = false;     // Of every child, for symbols and numbers.
};

// An entry per genome in each array, with a spare vector at its end.
struct Rows {
  u64* const* genomes;
  const u64* keys;  // The pairs'.
  size_t count;
  // For second children, how many rows after the first they come in their run; else 0.
  size_t distance;
  // From one bit or symbol to the next: more than the layout's in a caller's unpacked rows.
  size_t gene_bits;
  // If not null, takes for each permutation that mutates the number of a word that it changed.
  u64* changed = nullptr;
};

// Such a mutation has a rate per genome, and works on the stored form alone.
inline bool takes_whole_genomes(const Mutation& mutation, const Layout& layout) {
  return layout.family == Family::permutation || mutation.kind == Mutation::Kind::bit_swap ||
         mutation.kind == Mutation::Kind::swap || mutation.kind == Mutation::Kind::bit_burst;
}

bool fits(const Mutation& mutation, const Layout& layout);
// Works out what the settings imply, once.
void prepare(Mutation& mutation, const Layout& layout);
void mutate(const Mutation& mutation, const Layout& layout, const Rows& rows, Scratch& scratch);

// The same for genomes that fit a lane, side by side.
void mutate_lanes(const Mutation& mutation, const Layout& layout, u64* genomes, const u64* keys,
                  size_t count, size_t distance, Scratch& scratch);

// For `per_population`, which `mutate` leaves alone: flips that many different bits of `count`
// stored genomes.
void flip_among(size_t flips, const Layout& layout, u64* genomes, size_t count, u64 key,
                Scratch& scratch);

}  // namespace gamete
