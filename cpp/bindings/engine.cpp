#include "bindings/families.hpp"
#include "bindings/quick.hpp"
#include "bindings/settings.hpp"
#include "kernels/codec.hpp"

namespace gamete::bindings {
namespace {

State read_state(const py::object& source, const Plan& plan, Held& held) {
  State state{};
  state.genomes = held.take<u64>(source, "genomes", {kAny, kAny, plan.layout.words()});
  const size_t runs = state.runs = held.last_extent(0);
  const size_t capacity = state.capacity = held.last_extent(1);
  state.keys = held.take<const u64>(source, "keys", {runs});
  state.scores = held.take<double>(source, "scores", {runs, capacity, plan.objectives});
  state.violations = held.take<double>(source, "violations", {runs, capacity});
  state.costs = held.take<double>(source, "costs", {runs, capacity});
  state.leader = held.take<i64>(source, "leader", {runs});
  state.generation = held.take<i64>(source, "generation", {runs});
  state.restarting = reinterpret_cast<u8*>(held.take<bool>(source, "restarting", {runs}));
  state.shares = held.take<double>(source, "shares", {runs, kAny});
  const size_t columns = state.recipe_columns = held.last_extent(1);
  require(plan.recipes.size() == std::max<size_t>(columns, 1), "the state has other recipes");
  state.tries = held.take<double>(source, "tries", {runs, columns});
  state.wins = held.take<double>(source, "wins", {runs, columns});
  state.last_progress = held.take<double>(source, "last_progress", {runs, columns ? 3u : 0u});
  return state;
}

Offspring read_offspring(const py::object& source, const Plan& plan, size_t runs, Held& held) {
  const size_t rows = runs * plan.width();
  Offspring offspring{};
  offspring.genomes = held.take<u64>(source, "genomes", {rows, plan.layout.words()});
  offspring.scores = held.take<double>(source, "scores", {rows, plan.objectives});
  offspring.violations = held.take<double>(source, "violations", {rows});
  offspring.mates = held.take<i64>(source, "mates", {runs, 2 * plan.pairs()});
  offspring.recipes =
      held.take<i64>(source, "recipes", {runs, plan.recipes.size() > 1 ? plan.pairs() : 0});
  offspring.origins = held.take<i64>(source, "origins", {rows});
  offspring.pending = held.take<i64>(source, "pending", {rows + kWidestVector});
  offspring.pending_runs = held.take<i64>(source, "pending_runs", {rows + kWidestVector});
  offspring.order =
      held.take<i64>(source, "order", {runs, plan.generational() ? 0 : 2 * plan.population});
  return offspring;
}

// Binds a plan to its state and offspring once, so that a generation's calls have little to check.
class Engine {
 public:
  Engine(const py::object& plan, const py::object& state, const py::object& offspring,
         size_t threads)
      : plan_(read_plan(plan)),
        group_(interruptible_threads(threads)),
        state_source_(state),
        offspring_source_(offspring) {
    state_ = read_state(state, plan_, held_);
    offspring_ = read_offspring(offspring, plan_, state_.runs, held_);
    require(plan_.population <= state_.capacity, "the state is too small for the population");
    check_indices({state_.leader, state_.runs}, state_.capacity, "leader");
    for (size_t run = 0; run < state_.runs; ++run) {
      if (!state_.restarting[run])
        check_genomes(state_.genomes + run * state_.capacity * plan_.layout.words(),
                      state_.capacity);
    }
    if (plan_.population == state_.capacity && plan_.generational() &&
        state_.runs * plan_.width() * plan_.layout.words() >= kFewWords) {
      const py::object individuals = state.attr("genomes"), children = offspring.attr("genomes");
      current_ = py::make_tuple(individuals, children);
      spare_ = py::make_tuple(children.attr("reshape")(individuals.attr("shape")),
                              individuals.attr("reshape")(children.attr("shape")));
    }
  }

  void activate(const py::array& runs) {
    const Busy busy(busy_);
    const auto chosen = vector_of<i64>(runs, "runs");
    check_indices(chosen, state_.runs, "runs");
    require(std::adjacent_find(chosen.begin(), chosen.end(), std::greater_equal()) == chosen.end(),
            "runs must ascend");
    active_.assign(chosen.begin(), chosen.end());
    pending_ = kUnlisted;
  }

  void breed(unsigned steps, u64 attempt) {
    const Busy busy(busy_);
    if (!(steps & kSelect)) check_mates();
    if (!(steps & kCross) && steps & kMutate) check_offspring();
    pending_ = kUnlisted;
    const Unlocked unlocked(worth_unlocking());
    gamete::breed(generation(), steps, attempt, group_);
  }

  size_t list_pending() {
    const Busy busy(busy_);
    check_mates();
    check_offspring();
    const Unlocked unlocked(worth_unlocking());
    return pending_ = gamete::list_pending(generation(), false, group_);
  }

  size_t ask() {
    const Busy busy(busy_);
    pending_ = kUnlisted;
    const Unlocked unlocked(worth_unlocking());
    const bool copies_found = gamete::breed(generation(), kSelect | kCross | kMutate, 0, group_);
    return pending_ = gamete::list_pending(generation(), copies_found, group_);
  }

  void absorb(const py::array& scores, const py::object& violations) {
    const Busy busy(busy_);
    take(scores, violations);
  }

  void commit() {
    const Busy busy(busy_);
    finish();
  }

  void tell(py::handle scores, py::handle violations) {
    const Busy busy(busy_);
    take(scores, violations);
    finish();
  }

  void reassess(bool constrained) {
    const Busy busy(busy_);
    plan_.constrained |= constrained;
    gamete::reassess(generation(), group_);
  }

 private:
  static constexpr size_t kUnlisted = kAny;

  Generation generation() const { return {plan_, state_, offspring_, active_}; }

  void take(py::handle scores, py::handle violations) {
    require(pending_ != kUnlisted, "there is no offspring to score");
    const double* const told =
        plan_.objectives == 1
            ? data_of<const double>(scores, "scores", {pending_})
            : data_of<const double>(scores, "scores", {pending_, plan_.objectives});
    const double* const violated = data_or_null<const double>(violations, "violations", {pending_});
    require(violated || !plan_.constrained, "violations are missing");
    plan_.constrained = violated;
    gamete::absorb(generation(), told, violated, pending_);
  }

  void finish() {
    require(pending_ != kUnlisted, "there is no offspring to commit");
    if (plan_.survival == Survival::given_order) check_order();
    const bool traded = active_.size() == state_.runs && !spare_.is_none();
    if (traded) trade_genomes();
    const Unlocked unlocked(worth_unlocking());
    rank(generation(), group_);
    pending_ = kUnlisted;
    gamete::commit(generation(), traded, group_);
  }

  bool worth_unlocking() const {
    return active_.size() * plan_.width() * plan_.layout.words() >= kFewWords;
  }

  // Where the offspring replace every population, their arrays change places, here and in Python.
  void trade_genomes() {
    std::swap(state_.genomes, offspring_.genomes);
    std::swap(current_, spare_);
    state_source_.attr("genomes") = current_[py::int_(0)];
    offspring_source_.attr("genomes") = current_[py::int_(1)];
  }

  template <class Check>
  void for_bred_runs(Check check) const {
    for (size_t slot = 0; slot < active_.size(); ++slot) {
      if (!state_.restarting[active_[slot]]) check(slot);
    }
  }

  void check_mates() const {
    const size_t count = 2 * plan_.pairs();
    for_bred_runs([&](size_t slot) {
      check_indices({offspring_.mates + slot * count, count}, plan_.population, "mates");
    });
  }

  void check_order() const {
    const size_t count = 2 * plan_.population;
    for_bred_runs([&](size_t slot) {
      const std::span<const i64> order(offspring_.order + slot * count, count);
      check_indices(order, count, "order");
      std::vector<bool> seen(count);
      for (const i64 place : order) seen[size_t(place)] = true;
      require(std::find(seen.begin(), seen.end(), false) == seen.end(), "order repeats an index");
    });
  }

  void check_genomes(const u64* genomes, size_t count) {
    const Family family = plan_.layout.family;
    for (size_t i = 0; i < count && (family == Family::permutation || family == Family::parts);
         ++i) {
      require(well_formed(plan_.layout, genomes + i * plan_.layout.words(), group_.caller),
              "a stored genome is not a permutation");
    }
  }

  void check_offspring() {
    for (size_t slot = 0; slot < active_.size(); ++slot) {
      check_genomes(offspring_.genomes + slot * plan_.width() * plan_.layout.words(),
                    plan_.children());
    }
  }

  Plan plan_;
  ThreadGroup group_;
  py::object state_source_, offspring_source_;
  // The genomes of the state and of the offspring: as they are, and as they would be if traded.
  py::object current_, spare_ = py::none();
  State state_{};
  Offspring offspring_{};
  Held held_;
  std::vector<i64> active_;
  size_t pending_ = kUnlisted;
  bool busy_ = false;
};

}  // namespace

void bind_engine(py::module_& module) {
  py::class_<Engine> type(module, "ga_engine", py::module_local(), py::is_final());
  def_quick<&Engine::ask>(type, "ask");
  def_quick<&Engine::tell>(type, "tell");
  type.def(py::init<const py::object&, const py::object&, const py::object&, size_t>())
      .def("activate", &Engine::activate)
      .def("breed", &Engine::breed)
      .def("list_pending", &Engine::list_pending)
      .def("absorb", &Engine::absorb)
      .def("commit", &Engine::commit)
      .def("reassess", &Engine::reassess);
}

}  // namespace gamete::bindings
