// One generation of the genetic algorithm for many runs, over arrays that Python owns.
// `gamete.backends.ga_arrays` describes each of them.
#pragma once

#include <span>

#include "kernels/selection.hpp"
#include "kernels/variation.hpp"

namespace gamete {

enum class Survival { generational, one_to_one, best, pareto, coverage, given_order };

struct Plan {
  Layout layout;
  Selection selection;
  std::vector<Recipe> recipes;
  Survival survival;
  size_t population, elites, objectives, restart_after;
  bool negated, noisy, constrained, distinct, finds_copies;

  bool generational() const { return survival == Survival::generational; }
  bool siblings() const { return survival != Survival::one_to_one; }
  size_t children() const { return population - elites; }
  size_t pairs() const { return siblings() ? divide_up(children(), 2) : children(); }
  // A run's rows in the offspring: its children, then the individuals that are kept or scored
  // again.
  size_t width() const { return noisy && !generational() ? 2 * population : population; }
  // Where one score cannot order the individuals, their costs are ranks.
  bool ranked() const { return constrained || objectives > 1; }
};

struct State {
  size_t runs, capacity, recipe_columns;
  const u64* keys;
  u64* genomes;
  double *scores, *violations, *costs;
  i64 *leader, *generation;
  u8* restarting;
  double *shares, *tries, *wins, *last_progress;
};

// What a row of the offspring is, if not a copy of the individual with that number.
inline constexpr i64 kNew = -1, kVoid = -2;

struct Offspring {
  u64* genomes;
  double *scores, *violations;
  i64 *mates, *recipes, *origins, *pending, *pending_runs, *order;
};

struct Generation {
  const Plan& plan;
  const State& state;
  const Offspring& offspring;
  // The runs that take part; the offspring has a slot for each, in this order.
  std::span<const i64> active;
};

// The steps of breeding. Python's own operators run between them.
inline constexpr unsigned kSelect = 1, kCross = 2, kMutate = 4;

// Each `attempt` gives other children of the same parents. Returns true if it also found which
// children copy a parent, which is cheapest while they are in the cache.
bool breed(const Generation& generation, unsigned steps, u64 attempt, ThreadGroup& group);

// Lists the offspring's rows that need a score, and returns their number.
size_t list_pending(const Generation& generation, bool copies_found, ThreadGroup& group);

// Gives every row of the offspring a score: the one told, or that of the individual it copies.
void absorb(const Generation& generation, const double* scores, const double* violations,
            size_t count);

// Orders children and parents together, where survival needs that.
void rank(const Generation& generation, ThreadGroup& group);

// The only step that changes the state. With `traded`, the caller has already made the
// offspring's genomes the state's, which saves a copy.
void commit(const Generation& generation, bool traded, ThreadGroup& group);

// Shares out the children among the recipes by recent success, and restarts a stalled run.
void adapt(const Plan& plan, const State& state, size_t run);

// Recomputes costs and leaders after the individuals were changed from outside.
void reassess(const Generation& generation, ThreadGroup& group);

}  // namespace gamete
