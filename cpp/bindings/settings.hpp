// Python's frozen settings as the kernels' structures, checked as far as memory safety needs.
#pragma once

#include "bindings/arrays.hpp"
#include "kernels/generation.hpp"

namespace gamete::bindings {

inline constexpr size_t kMaxGenes = size_t{1} << 30, kMaxPopulation = size_t{1} << 30;

double number(const py::handle& owner, const char* name, double low, double high);
Layout read_layout(const py::handle& layout);
Selection read_selection(const py::handle& selection);
Crossover read_crossover(const py::handle& crossover, const Layout& layout);
Mutation read_mutation(const py::handle& mutation, const Layout& layout);
// For a layout with parts, each operator is None or a tuple with an entry per part.
Recipe read_recipe(const py::handle& crossover, const py::handle& mutation, const Layout& layout);
Plan read_plan(const py::handle& plan);

}  // namespace gamete::bindings
