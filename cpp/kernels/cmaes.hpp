// CMA-ES (Hansen, 2016) with active updates, on a Cholesky factor (Krause, Arbones and Igel, 2016),
// and with the genes' scales learnt apart from their correlations (Akimoto and Hansen, 2020).
// `gamete.algorithms.cmaes` describes the arrays.
#pragma once

#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

// Constants that depend on the number of genes and the population's size.
struct Rates {
  double effective_parents, expected_length, step_path, step_damping;
  double shape_path, rank_one, rank_mu, scale_path, scale_one, scale_mu;
  double factor_interval, patience;
};

struct Progress {
  double age, path_variance, least_pivot, best, best_median, median_age, flat_ages, best_ever;
};

// One run's share of the arrays. Rows of `padded` entries have zeros after the genes.
struct Distribution {
  size_t size;  // Of the population.
  double *mean, *scales, *step_path, *shape_path, *scale_path;
  const double *least_scales, *weights;
  double *correlations, *factor;  // Null for the diagonal form.
  const Rates* rates;
  Progress* progress;
  // A row for each of the population: the standard normal draw, that times the factor, the genome.
  double *normals, *steps, *genomes;
};

void sample_distribution(const Layout& layout, const Distribution& run, u64 key);

// Takes the genomes as they are now, which may not be as they were sampled. `violations` may be
// null. Returns whether the run has nothing more to gain, and should restart.
bool update_distribution(const Layout& layout, const Distribution& run, const double* scores,
                         const double* violations, Scratch& scratch);

}  // namespace gamete
