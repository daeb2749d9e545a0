// Keeping the loop's record: each run's best, its counts, and a summary of every generation.
// `gamete.record` describes the arrays.
#pragma once

#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

struct Record {
  size_t runs, words, objectives;
  u64* best_genome;
  double *best_score, *best_violation, *summary;
  i64 *best_row, *found_by, *generation, *evaluations, *failures, *rejections;
  i64 *last_improved, *last_evaluated;

  size_t summary_size() const { return 3 * objectives + 2; }
};

// Where a score came from.
inline constexpr u8 kEvaluated = 0, kCached = 1, kRejected = 2;

// Rows of `genomes` with their scores. The last two may be null: for no violation, and for all
// evaluated.
struct ScoredBatch {
  const u64* genomes;
  const i64 *rows, *runs;
  size_t count;
  const double *scores, *violations;
  const u8* sources;
};

// A population for each of some runs. Empty places have NaN scores; `violations` may be null.
struct Populations {
  const u64* genomes;
  const double *scores, *violations;
  size_t places;
};

// Counts the rows from `begin` to `end`, which are one run's. Returns true for a new best.
bool add_scores(const Record& record, const ScoredBatch& batch, size_t begin, size_t end);

// Writes the run's summary of population `slot`. With `best_ever`, the best score is the record's.
// Diversity needs the layout, and is NaN without it.
void summarise(const Record& record, size_t run, const Populations& populations, size_t slot,
               bool best_ever, const Layout* layout, Scratch& scratch);

}  // namespace gamete
