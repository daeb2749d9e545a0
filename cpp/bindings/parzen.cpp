#include "kernels/parzen.hpp"

#include "bindings/arrays.hpp"
#include "bindings/families.hpp"

namespace gamete::bindings {

void bind_parzen(py::module_& module) {
  module.def("promise", [](py::handle candidates, py::handle points, py::handle merits, size_t) {
    const double* const rows = data_of<const double>(candidates, "candidates", {kAny, kAny});
    const size_t count = extent(candidates, 0), genes = extent(candidates, 1);
    const auto known = vector_of<double>(merits, "merits");
    const double* const others = data_of<const double>(points, "points", {known.size(), genes});
    require(genes > 0, "candidates need a gene");
    auto promises = new_array<double>({count});
    Scratch scratch;
    estimate_promise(rows, count, others, known.data(), known.size(), genes,
                     promises.mutable_data(), scratch);
    return promises;
  });
}

}  // namespace gamete::bindings
