#include "kernels/swarm.hpp"

#include "bindings/families.hpp"
#include "bindings/settings.hpp"
#include "bindings/state.hpp"

namespace gamete::bindings {
namespace {

class BoundSwarm {
 public:
  BoundSwarm(const py::object& plan, const py::object& state, const py::array& targets,
             double enough, size_t threads)
      : plan_(read_plan(plan)),
        crew_(interruptible_crew(threads)),
        swarm_(start(state, targets, enough)) {}

  size_t step(const py::array& totals) {
    const Busy busy(busy_);
    double* sums = data_of<double>(totals, "totals", {plan_.summary_size()});
    py::gil_scoped_release unlocked;
    return swarm_.step(sums, crew_);
  }

  void settle() {
    const Busy busy(busy_);
    py::gil_scoped_release unlocked;
    swarm_.settle();
  }

 private:
  Swarm start(const py::object& source, const py::array& targets, double enough) {
    const State state = read_state(source, plan_, held_);
    require(Swarm::suits(plan_) && state.runs <= kMaxPopulation && enough == enough,
            "the plan does not suit a swarm");
    return {plan_, state, data_of<const u64>(targets, "targets", {state.runs, 1}), enough};
  }

  Plan plan_;
  Crew crew_;
  Held held_;
  Swarm swarm_;
  bool busy_ = false;
};

}  // namespace

void bind_swarm(py::module_& module) {
  py::class_<BoundSwarm>(module, "Swarm", py::module_local())
      .def(py::init<const py::object&, const py::object&, const py::array&, double, size_t>())
      .def("step", &BoundSwarm::step)
      .def("settle", &BoundSwarm::settle);
  module.def("suits_swarm", [](const py::object& plan) { return Swarm::suits(read_plan(plan)); });
}

}  // namespace gamete::bindings
