// The parameter-less population pyramid (Goldman and Punch, 2014), with several climbers at once.
// `gamete.algorithms.linkage` describes the arrays.
#pragma once

#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

struct Climber {
  // The level that it mixes with, from 0, or one of the stages before.
  i64 stage;
  i64 cursor, start, stride;  // Its place among the genes or the clusters, and its way through.
  i64 note;  // While hill climbing, the changes since the last gain; then, whether it has gained.
};

struct Level {
  i64 added, learnt_from, clusters;
};

// One run's share of the arrays.
struct Pyramid {
  size_t climber_count, level_count, places;
  Climber* climbers;
  u64 *genomes, *candidates;
  double *scores, *violations;
  Level* levels;
  u64* members;
  u32* trees;  // For each level, the genes' order and then the clusters.
};

// Judges the candidates, unless `scores` is null, and makes the next. `violations` may be null.
// Returns whether the pyramid is near to needing more levels or places.
bool climb(const Layout& layout, const Pyramid& pyramid, u64 key, const double* scores,
           const double* violations, Scratch& scratch);

}  // namespace gamete
