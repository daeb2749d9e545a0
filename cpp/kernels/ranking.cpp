#include "kernels/ranking.hpp"

#include "kernels/costs.hpp"
#include "kernels/coverage.hpp"
#include "support/sort.hpp"

namespace gamete {

void order_by_merit(const Plan& plan, const Scored& first, const Scored& second, i64* order,
                    double* ranks, Worker& worker) {
  const size_t count = first.count + second.count, objectives = plan.objectives;
  Frame frame(worker);
  double *costs = frame.take<double>(count * objectives), *violations = frame.take<double>(count);
  size_t at = 0;
  for (const Scored& part : {first, second}) {
    to_costs(part.scores, part.count * objectives, false, costs + at * objectives);
    for (size_t i = 0; i < part.count; ++i, ++at) {
      const double violation = plan.constrained ? part.violations[i] : 0;
      violations[at] = Merit(part.scores[i * objectives], violation).violation;
    }
  }
  if (plan.survival == Survival::coverage && second.count) {
    coverage_order({costs, violations, count, objectives}, second.count, order, worker);
  } else if (objectives > 1) {
    pareto_order({costs, violations, count, objectives}, order, worker);
  } else {
    stable_order(costs, order, count, worker);
    if (plan.constrained) sort_by(violations, 1, order, count, worker);
  }
  for (size_t i = 0; i < count && ranks; ++i) {
    const i64 own = order[i], ahead = order[i ? i - 1 : 0];
    const bool tied =
        i && objectives == 1 && costs[own] == costs[ahead] && violations[own] == violations[ahead];
    ranks[own] = tied ? ranks[ahead] : double(i);
  }
}

Scored children_of(const Generation& generation, size_t slot) {
  const auto& [plan, state, offspring, active] = generation;
  const size_t row = slot * plan.width();
  return {offspring.scores + row * plan.objectives,
          plan.constrained ? offspring.violations + row : nullptr, plan.population};
}

Scored parents_of(const Generation& generation, size_t slot) {
  const auto& [plan, state, offspring, active] = generation;
  const bool rescored = plan.width() > plan.population;
  const size_t row =
      rescored ? slot * plan.width() + plan.population : size_t(active[slot]) * state.capacity;
  return {(rescored ? offspring.scores : state.scores) + row * plan.objectives,
          plan.constrained ? (rescored ? offspring.violations : state.violations) + row : nullptr,
          plan.population};
}

void rank(const Generation& generation, ThreadGroup& group) {
  const Plan& plan = generation.plan;
  if (plan.generational() || !plan.siblings() || plan.survival == Survival::given_order) return;
  const size_t size = plan.population;
  group.each(generation.active.size(), 30.0 * double(size * plan.objectives),
             [&](size_t slot, Worker& worker) {
               if (generation.state.restarting[generation.active[slot]]) return;
               order_by_merit(plan, children_of(generation, slot), parents_of(generation, slot),
                              generation.offspring.order + slot * 2 * size, nullptr, worker);
             });
}

}  // namespace gamete
