// What a run of the genetic algorithm learns about itself: which recipes pay, and when to restart.
#include <cmath>
#include "kernels/generation.hpp"

#include "kernels/summary.hpp"

namespace gamete {
namespace {

constexpr i64 kInterval = 8;
// The part of the children that is shared equally, so that no recipe is written off.
constexpr double kExplored = 0.2;
// What is left of the counts after each interval.
constexpr double kMemory = 0.9;
// Imagined tries at the average success rate, which steady the estimate of a little-used recipe.
constexpr double kPrior = 4;

void share_by_success(double* shares, double* tries, double* wins, size_t recipes) {
  double all_tries = 0, all_wins = 0, all_rates = 0;
  for (size_t i = 0; i < recipes; ++i) all_tries += tries[i], all_wins += wins[i];
  const double average = (all_wins + 1e-9) / (all_tries + 1);
  for (size_t i = 0; i < recipes; ++i)
    all_rates += shares[i] = (wins[i] + kPrior * average) / (tries[i] + kPrior);
  for (size_t i = 0; i < recipes; ++i) {
    shares[i] = kExplored / double(recipes) + (1 - kExplored) * shares[i] / all_rates;
    tries[i] *= kMemory, wins[i] *= kMemory;
  }
}

// Whether the leader has stood still for `restart_after` generations, or for a fifth of that in a
// population whose scores are all alike.
bool has_stalled(const Plan& plan, const State& state, size_t run) {
  const size_t first = run * state.capacity, leader = first + size_t(state.leader[run]);
  const double score = state.scores[leader], violation = state.violations[leader];
  const auto now = double(state.generation[run]);
  double* const last = state.last_progress + 3 * run;
  const bool moved = std::abs(score - last[0]) > 1e-12 * std::abs(score) || violation != last[1] ||
                     (std::isnan(last[0]) && !std::isnan(score));
  const double mean = spread_of(state.scores + first, plan.population).mean;
  const bool alike = std::abs(mean - score) <= 1e-9 * std::abs(score);
  const bool stalled = !moved && (now - last[2]) * (alike ? 5 : 1) >= double(plan.restart_after);
  if (moved || stalled) last[0] = score, last[1] = violation, last[2] = now;
  return stalled;
}

}  // namespace

void adapt(const Plan& plan, const State& state, size_t run) {
  if (state.generation[run] % kInterval) return;
  const size_t recipes = state.recipe_columns, first = run * recipes;
  share_by_success(state.shares + first, state.tries + first, state.wins + first, recipes);
  if (!plan.restart_after || plan.objectives > 1 || !has_stalled(plan, state, run)) return;
  state.restarting[run] = true;
  std::fill_n(state.shares + first, recipes, 1 / double(recipes));
  std::fill_n(state.tries + first, recipes, 0);
  std::fill_n(state.wins + first, recipes, 0);
}

}  // namespace gamete
