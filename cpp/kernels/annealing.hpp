// Simulated annealing (Kirkpatrick and others, 1983) on a batch of neighbours at a time, with a
// weight for each constraint (Morris, 1993). `gamete.algorithms.annealing` describes the arrays.
#pragma once

#include <span>

#include "kernels/variation.hpp"

namespace gamete {

struct Schedule {
  // The share of worse neighbours that pass: at a cycle's start, and the logarithm of its fall.
  double first_rate, log_fall;
  double weight_rate, first_cycle, growth;
};

struct AnnealingNotes {
  double stage, temperature, age, length;
};

// The neighbours in a batch, and how many have passed since that was last chosen.
struct Pace {
  i64 size, passes;
};

// One run's share of the arrays.
struct Walk {
  size_t size, constraints, padded;  // `padded` entries hold the score and then the constraints.
  const Schedule* schedule;
  AnnealingNotes* notes;
  Pace* pace;
  u64 *current, *genomes;
  double *values, *weights, *units, *tries, *wins;
  double* effects;  // Null unless moves are guided.
  i64* moves;       // By row: the row that it changes, the gene, and its old and new symbol.
};

void propose(const Layout& layout, std::span<const Recipe> recipes, const Walk& walk, u64 key,
             Scratch& scratch);

// `constraints` has a row per genome; `violations` may be null.
void step(const Layout& layout, size_t recipes, const Walk& walk, u64 key, const double* scores,
          const double* violations, const double* constraints, Scratch& scratch);

// After every so many batches, `next_size` chooses the size of those that follow.
inline constexpr size_t kBatchesAtOneSize = 128;
size_t next_size(const Walk& walk, size_t least, size_t most);

}  // namespace gamete
