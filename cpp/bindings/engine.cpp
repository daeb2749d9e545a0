#include "bindings/families.hpp"
#include "bindings/settings.hpp"
#include "kernels/codec.hpp"

namespace gamete::bindings {
namespace {

// Binds a plan to its state and brood once, so that a generation's calls have little to check.
class Engine {
 public:
  Engine(const py::object& plan, const py::object& state, const py::object& brood, size_t threads)
      : plan_(read_plan(plan)), crew_(interruptible_crew(threads)) {
    bind_state(state);
    bind_brood(brood);
  }

  void activate(const py::array& runs) {
    const Busy busy(*this);
    const auto chosen = vector_of<i64>(runs, "runs");
    check_indices(chosen, state_.runs, "runs");
    require(std::adjacent_find(chosen.begin(), chosen.end(), std::greater_equal()) == chosen.end(),
            "runs must ascend");
    active_.assign(chosen.begin(), chosen.end());
    pending_ = kUnscreened;
  }

  void breed(unsigned stages) {
    const Busy busy(*this);
    if (!(stages & kSelect)) check_mates();
    if (!(stages & kCross) && stages & kMutate) check_offspring();
    pending_ = kUnscreened;
    py::gil_scoped_release unlocked;
    gamete::breed(generation(), stages, crew_);
  }

  size_t screen() {
    const Busy busy(*this);
    check_mates();
    check_offspring();
    py::gil_scoped_release unlocked;
    return pending_ = gamete::screen(generation(), crew_);
  }

  size_t ask() {
    const Busy busy(*this);
    pending_ = kUnscreened;
    py::gil_scoped_release unlocked;
    gamete::breed(generation(), kSelect | kCross | kMutate, crew_);
    return pending_ = gamete::screen(generation(), crew_);
  }

  void absorb(const py::object& scores, const py::object& violations) {
    const Busy busy(*this);
    take(scores, violations);
  }

  size_t commit() {
    const Busy busy(*this);
    return finish();
  }

  size_t tell(const py::object& scores, const py::object& violations) {
    const Busy busy(*this);
    take(scores, violations);
    return finish();
  }

  void reassess() {
    const Busy busy(*this);
    gamete::reassess(generation(), crew_);
  }

 private:
  static constexpr size_t kUnscreened = kAny;

  // The lock is released during a call, so another thread, or a signal handler, could re-enter.
  struct Busy {
    explicit Busy(Engine& engine) : flag(engine.busy_) {
      if (std::exchange(flag, true))
        throw std::runtime_error("this run is in use by another thread");
    }
    ~Busy() { flag = false; }
    bool& flag;
  };

  Generation generation() const { return {plan_, state_, brood_, active_}; }

  static py::array as_array(const py::object& value, const char* name) {
    if (!py::isinstance<py::array>(value))
      throw py::type_error(name + std::string(" must be an array"));
    return py::reinterpret_borrow<py::array>(value);
  }

  void take(const py::object& scores, const py::object& violations) {
    require(pending_ != kUnscreened, "there is no brood to score");
    const double *told = nullptr, *violated = nullptr;
    if (!scores.is_none()) {
      const py::array array = as_array(scores, "scores");
      told = plan_.objectives == 1
                 ? data_of<const double>(array, "scores", {pending_})
                 : data_of<const double>(array, "scores", {pending_, plan_.objectives});
      if (plan_.constrained) {
        violated =
            data_of<const double>(as_array(violations, "violations"), "violations", {pending_});
      }
    }
    gamete::absorb(generation(), told, violated, pending_);
  }

  size_t finish() {
    require(pending_ != kUnscreened, "there is no brood to commit");
    if (plan_.survival == Survival::external) check_order();
    py::gil_scoped_release unlocked;
    rank(generation(), crew_);
    pending_ = kUnscreened;
    return gamete::commit(generation(), crew_);
  }

  template <class Check>
  void for_bred_runs(Check check) const {
    for (size_t slot = 0; slot < active_.size(); ++slot) {
      if (!state_.fresh[active_[slot]]) check(slot);
    }
  }

  void check_mates() const {
    const size_t count = 2 * plan_.pairs();
    for_bred_runs([&](size_t slot) {
      check_indices({brood_.mates + slot * count, count}, plan_.population, "mates");
    });
  }

  void check_order() const {
    const size_t count = 2 * plan_.population;
    for_bred_runs([&](size_t slot) {
      const std::span<const i64> order(brood_.order + slot * count, count);
      check_indices(order, count, "order");
      std::vector<bool> seen(count);
      for (const i64 place : order) seen[size_t(place)] = true;
      require(std::find(seen.begin(), seen.end(), false) == seen.end(), "order repeats an index");
    });
  }

  void check_genomes(const u64* genomes, size_t count) {
    for (size_t i = 0; i < count && plan_.layout.family == Family::permutation; ++i) {
      require(well_formed(plan_.layout, genomes + i * plan_.layout.words(), crew_.caller),
              "a stored genome is not a permutation");
    }
  }

  void check_offspring() {
    for (size_t slot = 0; slot < active_.size(); ++slot) {
      check_genomes(brood_.genomes + slot * plan_.width() * plan_.layout.words(),
                    plan_.offspring());
    }
  }

  template <class T>
  T* hold(const py::object& owner, const char* name, std::initializer_list<size_t> shape) {
    return data_of<T>(held_.emplace_back(as_array(owner.attr(name), name)), name, shape);
  }

  void bind_state(const py::object& state) {
    const size_t words = plan_.layout.words(), recipes = plan_.recipes.size();
    state_.genomes = hold<u64>(state, "genomes", {kAny, kAny, words});
    const size_t runs = state_.runs = extent(held_.back(), 0);
    const size_t capacity = state_.capacity = extent(held_.back(), 1);
    require(plan_.population <= capacity, "the state is too small for the population");
    state_.keys = hold<const u64>(state, "keys", {runs});
    state_.scores = hold<double>(state, "scores", {runs, capacity, plan_.objectives});
    state_.violations = hold<double>(state, "violations", {runs, plan_.constrained ? capacity : 0});
    state_.costs = hold<double>(state, "costs", {runs, capacity});
    state_.best_genome = hold<u64>(state, "best_genome", {runs, words});
    state_.best_score = hold<double>(state, "best_score", {runs});
    state_.best_violation = hold<double>(state, "best_violation", {runs});
    state_.summary = hold<double>(state, "summary", {runs, plan_.summary_size()});
    state_.leader = hold<i64>(state, "leader", {runs});
    state_.generation = hold<i64>(state, "generation", {runs});
    state_.evaluations = hold<i64>(state, "evaluations", {runs});
    state_.failures = hold<i64>(state, "failures", {runs});
    state_.improved = hold<i64>(state, "improved", {runs});
    state_.novel = hold<i64>(state, "novel", {runs});
    state_.fresh = reinterpret_cast<u8*>(hold<bool>(state, "fresh", {runs}));
    state_.shares = hold<const double>(state, "shares", {runs, kAny});
    const size_t columns = state_.recipe_columns = extent(held_.back(), 1);
    require(recipes == 1 || recipes <= columns, "the state has too few recipe columns");
    state_.tries = hold<double>(state, "tries", {runs, columns});
    state_.wins = hold<double>(state, "wins", {runs, columns});
    check_indices({state_.leader, runs}, capacity, "leader");
    for (size_t run = 0; run < runs; ++run) {
      if (!state_.fresh[run]) check_genomes(state_.genomes + run * capacity * words, capacity);
    }
  }

  void bind_brood(const py::object& brood) {
    const size_t runs = state_.runs, width = plan_.width(), rows = runs * width;
    brood_.genomes = hold<u64>(brood, "genomes", {rows, plan_.layout.words()});
    brood_.scores = hold<double>(brood, "scores", {rows, plan_.objectives});
    brood_.violations = hold<double>(brood, "violations", {plan_.constrained ? rows : 0});
    brood_.totals = hold<double>(brood, "totals", {plan_.summary_size()});
    brood_.mates = hold<i64>(brood, "mates", {runs, 2 * plan_.pairs()});
    brood_.recipes =
        hold<i64>(brood, "recipes", {runs, plan_.recipes.size() > 1 ? plan_.pairs() : 0});
    brood_.origins = hold<i64>(brood, "origins", {plan_.screened ? rows : 0});
    brood_.pending = hold<i64>(brood, "pending", {plan_.screened ? rows : 0});
    brood_.counts = hold<i64>(brood, "counts", {runs});
    brood_.failures = hold<i64>(brood, "failures", {runs});
    brood_.order =
        hold<i64>(brood, "order", {runs, plan_.generational() ? 0 : 2 * plan_.population});
    require(plan_.screened || (plan_.generational() && !plan_.noisy), "this plan must be screened");
  }

  Plan plan_;
  Crew crew_;
  State state_{};
  Brood brood_{};
  std::vector<py::array> held_;
  std::vector<i64> active_;
  size_t pending_ = kUnscreened;
  bool busy_ = false;
};

}  // namespace

void bind_engine(py::module_& module) {
  py::class_<Engine>(module, "Engine", py::module_local())
      .def(py::init<const py::object&, const py::object&, const py::object&, size_t>())
      .def("activate", &Engine::activate)
      .def("ask", &Engine::ask)
      .def("breed", &Engine::breed)
      .def("screen", &Engine::screen)
      .def("tell", &Engine::tell)
      .def("absorb", &Engine::absorb)
      .def("commit", &Engine::commit)
      .def("reassess", &Engine::reassess);
}

}  // namespace gamete::bindings
