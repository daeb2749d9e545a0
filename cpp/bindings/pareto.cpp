#include "kernels/pareto.hpp"

#include "bindings/families.hpp"
#include "bindings/settings.hpp"

namespace gamete::bindings {
namespace {

Points read_points(const py::array& costs) {
  const double* values = data_of<const double>(costs, "costs", {kAny, kAny});
  const size_t count = extent(costs, 0), objectives = extent(costs, 1);
  require(objectives >= 1 && count <= kMaxPopulation, "costs has the wrong shape");
  require(std::none_of(values, values + count * objectives, [](double v) { return v != v; }),
          "costs holds NaN");
  return {values, nullptr, count, objectives};
}

py::array fronts(const py::array& costs, const py::array& violations, size_t threads) {
  Points points = read_points(costs);
  points.violations = vector_of<double>(violations, "violations", points.count).data();
  auto found = new_array<i64>({points.count});
  i64* target = found.mutable_data();
  released(threads, [&](ThreadGroup& group) { find_fronts(points, target, group.caller); });
  return found;
}

py::array crowding(const py::array& costs, const py::array& fronts, size_t threads) {
  const Points points = read_points(costs);
  const auto given = vector_of<i64>(fronts, "fronts", points.count);
  check_indices(given, points.count, "fronts");
  auto distances = new_array<double>({points.count});
  double* target = distances.mutable_data();
  released(threads,
           [&](ThreadGroup& group) { find_crowding(points, given.data(), target, group.caller); });
  return distances;
}

}  // namespace

void bind_pareto(py::module_& module) {
  module.def("fronts", fronts);
  module.def("crowding", crowding);
}

}  // namespace gamete::bindings
