#include "kernels/pareto.hpp"

#include "bindings/families.hpp"
#include "bindings/settings.hpp"
#include "kernels/coverage.hpp"
#include "kernels/first_front.hpp"
#include "kernels/rays.hpp"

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

py::array first_front(const py::array& costs, size_t threads) {
  const Points points = read_points(costs);
  auto firsts = new_array<i64>({points.count});
  i64* target = firsts.mutable_data();
  released(threads, [&](ThreadGroup& group) { find_first_front(points, target, group); });
  return firsts;
}

// Products and sums of such values are never NaN.
void require_moderate(const double* values, size_t count, double limit) {
  require(std::all_of(values, values + count, [=](double v) { return v >= 0 && v <= limit; }),
          "a value is negative or too large");
}

Points read_scaled(const py::array& costs, double limit) {
  const Points points = read_points(costs);
  require_moderate(points.costs, points.count * points.objectives, limit);
  return points;
}

Rays read_rays(const py::array& rays, const Points& points) {
  const double* columns = data_of<const double>(rays, "rays", {points.objectives, kAny});
  const size_t count = extent(rays, 1);
  require(count && count % kWidestVector == 0, "rays must come in whole vectors");
  require_moderate(columns, count * points.objectives, 1e12);
  return {columns, count};
}

py::array by_gaps(const py::array& costs, const py::array& given, size_t count, size_t threads) {
  const Points points = read_scaled(costs, 1e100);
  const auto firsts = vector_of<i64>(given, "given");
  check_indices(firsts, points.count, "given");
  require(firsts.size() <= count && count <= points.count, "count is out of range");
  auto chosen = new_array<i64>({count});
  i64* target = chosen.mutable_data();
  std::ranges::copy(firsts, target);
  released(threads, [&](ThreadGroup& group) {
    pick_by_gaps(points, target, firsts.size(), count, group.caller);
  });
  return chosen;
}

py::array by_volume(const py::array& reaches, const py::array& reciprocals, size_t given,
                    size_t count, size_t threads) {
  const Points points = read_scaled(reaches, 1e3);
  const Rays rays = read_rays(reciprocals, points);
  require(count <= points.count && points.objectives <= 16, "too many picks or objectives");
  auto chosen = new_array<i64>({count});
  i64* target = chosen.mutable_data();
  released(threads, [&](ThreadGroup& group) {
    pick_by_volume(points, rays, target, given, count, group.caller);
  });
  return chosen;
}

py::array nearest_rays(const py::array& costs, const py::array& directions, size_t threads) {
  const Points points = read_scaled(costs, 1e100);
  const Rays rays = read_rays(directions, points);
  auto nearest = new_array<i64>({points.count});
  i64* target = nearest.mutable_data();
  released(threads, [&](ThreadGroup& group) { find_nearest_rays(points, rays, target, group); });
  return nearest;
}

}  // namespace

void bind_pareto(py::module_& module) {
  module.def("fronts", fronts);
  module.def("crowding", crowding);
  module.def("first_front", first_front);
  module.def("pick_by_gaps", by_gaps);
  module.def("pick_by_volume", by_volume);
  module.def("nearest_rays", nearest_rays);
}

}  // namespace gamete::bindings
