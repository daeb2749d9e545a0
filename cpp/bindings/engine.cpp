#include "bindings/families.hpp"
#include "bindings/settings.hpp"
#include "bindings/state.hpp"
#include "kernels/codec.hpp"

namespace gamete::bindings {
namespace {

// Binds a plan to its state and brood once, so that a generation's calls have little to check.
class Engine {
 public:
  Engine(const py::object& plan, const py::object& state, const py::object& brood, size_t threads)
      : plan_(read_plan(plan)),
        crew_(interruptible_crew(threads)),
        state_source_(state),
        brood_source_(brood) {
    state_ = read_state(state, plan_, held_);
    brood_ = read_brood(brood, plan_, state_.runs, held_);
    require(plan_.population <= state_.capacity, "the state is too small for the population");
    require(plan_.screened || (plan_.generational() && !plan_.noisy), "this plan must be screened");
    check_indices({state_.leader, state_.runs}, state_.capacity, "leader");
    for (size_t run = 0; run < state_.runs; ++run) {
      if (!state_.fresh[run])
        check_genomes(state_.genomes + run * state_.capacity * plan_.layout.words(),
                      state_.capacity);
    }
    if (plan_.population == state_.capacity && plan_.generational() &&
        state_.runs * plan_.width() * plan_.layout.words() >= kFewWords) {
      const py::object members = state.attr("genomes"), children = brood.attr("genomes");
      current_ = py::make_tuple(members, children);
      spare_ = py::make_tuple(children.attr("reshape")(members.attr("shape")),
                              members.attr("reshape")(children.attr("shape")));
    }
  }

  void activate(const py::array& runs) {
    const Busy busy(busy_);
    const auto chosen = vector_of<i64>(runs, "runs");
    check_indices(chosen, state_.runs, "runs");
    require(std::adjacent_find(chosen.begin(), chosen.end(), std::greater_equal()) == chosen.end(),
            "runs must ascend");
    active_.assign(chosen.begin(), chosen.end());
    pending_ = kUnscreened;
  }

  void record_in(const py::array& history) {
    const Busy busy(busy_);
    const size_t fields = plan_.summary_size();
    history_ = plan_.tracked ? data_of<double>(history, "history", {kAny, state_.runs, fields})
                             : data_of<double>(history, "history", {kAny, fields});
    history_source_ = history, generations_ = extent(history, 0);
  }

  void breed(unsigned stages) {
    const Busy busy(busy_);
    if (!(stages & kSelect)) check_mates();
    if (!(stages & kCross) && stages & kMutate) check_offspring();
    pending_ = kUnscreened;
    const Unlocked unlocked(worth_unlocking());
    gamete::breed(generation(), stages, crew_);
  }

  size_t screen() {
    const Busy busy(busy_);
    check_mates();
    check_offspring();
    const Unlocked unlocked(worth_unlocking());
    return pending_ = gamete::screen(generation(), false, crew_);
  }

  size_t ask() {
    const Busy busy(busy_);
    pending_ = kUnscreened;
    const Unlocked unlocked(worth_unlocking());
    const bool copies_found = gamete::breed(generation(), kSelect | kCross | kMutate, crew_);
    return pending_ = gamete::screen(generation(), copies_found, crew_);
  }

  void absorb(const py::object& scores, const py::object& violations) {
    const Busy busy(busy_);
    take(scores, violations);
  }

  size_t commit() {
    const Busy busy(busy_);
    return finish();
  }

  size_t tell(const py::object& scores, const py::object& violations) {
    const Busy busy(busy_);
    take(scores, violations);
    return finish();
  }

  void reassess() {
    const Busy busy(busy_);
    gamete::reassess(generation(), crew_);
  }

 private:
  static constexpr size_t kUnscreened = kAny, kFewWords = 256;

  Generation generation() const { return {plan_, state_, brood_, active_}; }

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
    const size_t now = active_.empty() ? kAny : size_t(state_.generation[active_[0]]);
    require(now < generations_, "the history has no row for this generation");
    const bool adopted = active_.size() == state_.runs && !spare_.is_none();
    if (adopted) trade_genomes();
    const Unlocked unlocked(worth_unlocking());
    rank(generation(), crew_);
    pending_ = kUnscreened;
    const size_t improved = gamete::commit(generation(), adopted, crew_);
    record(generation(), history_ + now * plan_.summary_size() * (plan_.tracked ? state_.runs : 1));
    return improved;
  }

  bool worth_unlocking() const {
    return active_.size() * plan_.width() * plan_.layout.words() >= kFewWords;
  }

  // Where a whole brood replaces a whole state, their arrays change places, here and in Python.
  void trade_genomes() {
    std::swap(state_.genomes, brood_.genomes);
    std::swap(current_, spare_);
    state_source_.attr("genomes") = current_[py::int_(0)];
    brood_source_.attr("genomes") = current_[py::int_(1)];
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

  Plan plan_;
  Crew crew_;
  py::object state_source_, brood_source_, history_source_;
  double* history_ = nullptr;
  size_t generations_ = 0;
  // The genomes of the state and of the brood: as they are, and as they would be if traded.
  py::object current_, spare_ = py::none();
  State state_{};
  Brood brood_{};
  Held held_;
  std::vector<i64> active_;
  size_t pending_ = kUnscreened;
  bool busy_ = false;
};

}  // namespace

void bind_engine(py::module_& module) {
  py::class_<Engine>(module, "Engine", py::module_local())
      .def(py::init<const py::object&, const py::object&, const py::object&, size_t>())
      .def("activate", &Engine::activate)
      .def("record_in", &Engine::record_in)
      .def("ask", &Engine::ask)
      .def("breed", &Engine::breed)
      .def("screen", &Engine::screen)
      .def("tell", &Engine::tell)
      .def("absorb", &Engine::absorb)
      .def("commit", &Engine::commit)
      .def("reassess", &Engine::reassess);
}

}  // namespace gamete::bindings
