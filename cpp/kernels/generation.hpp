// One generation of many runs, over arrays that Python owns. `gamete.backends.state` describes
// each of them.
#pragma once

#include <span>

#include "kernels/crossover.hpp"
#include "kernels/mutation.hpp"
#include "kernels/selection.hpp"

namespace gamete {

enum class Survival { generational, one_to_one, best, pareto, external };

struct Recipe {
  Crossover crossover;
  Mutation mutation;
};

struct Plan {
  Layout layout;
  Selection selection;
  std::vector<Recipe> recipes;
  Survival survival;
  size_t population, elites, objectives;
  bool maximize, noisy, constrained, distinct, screened, tracked;

  bool generational() const { return survival == Survival::generational; }
  bool siblings() const { return survival != Survival::one_to_one; }
  size_t offspring() const { return population - elites; }
  size_t pairs() const { return siblings() ? divide_up(offspring(), 2) : offspring(); }
  // A run's rows in the brood: its offspring, then the members that are carried or rescored.
  size_t width() const { return noisy && !generational() ? 2 * population : population; }
  size_t summary_size() const { return 3 * objectives + 2; }
  // Where one score cannot order the members, their costs are ranks.
  bool ranked() const { return constrained || objectives > 1; }
};

struct State {
  size_t runs, capacity, recipe_columns;
  const u64* keys;
  u64 *genomes, *best_genome;
  double *scores, *violations, *costs, *best_score, *best_violation, *summary;
  i64 *leader, *generation, *evaluations, *failures, *improved, *novel;
  u8* fresh;
  const double* shares;
  double *tries, *wins;
};

// What a brood row is, if not a copy of the member with that number.
inline constexpr i64 kNew = -1, kVoid = -2;

struct Brood {
  u64* genomes;
  double *scores, *violations;
  i64 *mates, *recipes, *origins, *pending, *counts, *failures, *order;
};

struct Generation {
  const Plan& plan;
  const State& state;
  const Brood& brood;
  // The runs that take part; the brood has a slot for each, in this order.
  std::span<const i64> active;
};

// Python's own operators run between these stages.
inline constexpr unsigned kSelect = 1, kCross = 2, kMutate = 4;

// True if it also found which children copy a parent, as it does while they are in cache.
bool breed(const Generation& generation, unsigned stages, Crew& crew);

// Lists the brood's rows that need a score, and returns their number.
size_t screen(const Generation& generation, bool copies_found, Crew& crew);

// Spreads the pending rows' scores over the brood. With no scores, the brood has its own.
void absorb(const Generation& generation, const double* scores, const double* violations,
            size_t count);

// Orders offspring and members together, where survival or adaptation needs that.
void rank(const Generation& generation, Crew& crew);

// The only step that changes the state. Returns the number of runs with a new best.
// With `adopted`, the caller has made the brood's genomes the state's, in place of a copy.
size_t commit(const Generation& generation, bool adopted, Crew& crew);

// Enters the summaries of the generation just committed in its row of the history.
void record(const Generation& generation, double* row);

// Recomputes costs and leaders after the members were changed from outside.
void reassess(const Generation& generation, Crew& crew);

}  // namespace gamete
