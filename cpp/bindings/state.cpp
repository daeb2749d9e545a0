#include "bindings/state.hpp"

namespace gamete::bindings {

py::array as_array(const py::object& value, const char* name) {
  if (!py::isinstance<py::array>(value))
    throw py::type_error(name + std::string(" must be an array"));
  return py::reinterpret_borrow<py::array>(value);
}

State read_state(const py::object& source, const Plan& plan, Held& held) {
  const size_t words = plan.layout.words(), recipes = plan.recipes.size();
  State state{};
  state.genomes = held.take<u64>(source, "genomes", {kAny, kAny, words});
  const size_t runs = state.runs = extent(held.last(), 0);
  const size_t capacity = state.capacity = extent(held.last(), 1);
  state.keys = held.take<const u64>(source, "keys", {runs});
  state.scores = held.take<double>(source, "scores", {runs, capacity, plan.objectives});
  state.violations =
      held.take<double>(source, "violations", {runs, plan.constrained ? capacity : 0});
  state.costs = held.take<double>(source, "costs", {runs, capacity});
  state.best_genome = held.take<u64>(source, "best_genome", {runs, words});
  state.best_score = held.take<double>(source, "best_score", {runs});
  state.best_violation = held.take<double>(source, "best_violation", {runs});
  state.summary = held.take<double>(source, "summary", {runs, plan.summary_size()});
  state.leader = held.take<i64>(source, "leader", {runs});
  state.generation = held.take<i64>(source, "generation", {runs});
  state.evaluations = held.take<i64>(source, "evaluations", {runs});
  state.failures = held.take<i64>(source, "failures", {runs});
  state.improved = held.take<i64>(source, "improved", {runs});
  state.novel = held.take<i64>(source, "novel", {runs});
  state.fresh = reinterpret_cast<u8*>(held.take<bool>(source, "fresh", {runs}));
  state.shares = held.take<const double>(source, "shares", {runs, kAny});
  const size_t columns = state.recipe_columns = extent(held.last(), 1);
  require(recipes == 1 || recipes <= columns, "the state has too few recipe columns");
  state.tries = held.take<double>(source, "tries", {runs, columns});
  state.wins = held.take<double>(source, "wins", {runs, columns});
  return state;
}

Brood read_brood(const py::object& source, const Plan& plan, size_t runs, Held& held) {
  const size_t rows = runs * plan.width();
  Brood brood{};
  brood.genomes = held.take<u64>(source, "genomes", {rows, plan.layout.words()});
  brood.scores = held.take<double>(source, "scores", {rows, plan.objectives});
  brood.violations = held.take<double>(source, "violations", {plan.constrained ? rows : 0});
  brood.mates = held.take<i64>(source, "mates", {runs, 2 * plan.pairs()});
  brood.recipes =
      held.take<i64>(source, "recipes", {runs, plan.recipes.size() > 1 ? plan.pairs() : 0});
  brood.origins = held.take<i64>(source, "origins", {plan.screened ? rows : 0});
  brood.pending = held.take<i64>(source, "pending", {plan.screened ? rows : 0});
  brood.counts = held.take<i64>(source, "counts", {runs});
  brood.failures = held.take<i64>(source, "failures", {runs});
  brood.order =
      held.take<i64>(source, "order", {runs, plan.generational() ? 0 : 2 * plan.population});
  return brood;
}

}  // namespace gamete::bindings
