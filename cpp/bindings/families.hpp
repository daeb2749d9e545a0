#pragma once

#include <pybind11/pybind11.h>

namespace gamete::bindings {

void bind_engine(pybind11::module_& module);
void bind_operators(pybind11::module_& module);
void bind_cmaes(pybind11::module_& module);
void bind_descent(pybind11::module_& module);
void bind_annealing(pybind11::module_& module);
void bind_pyramid(pybind11::module_& module);
void bind_parzen(pybind11::module_& module);
void bind_turns(pybind11::module_& module);
void bind_record(pybind11::module_& module);
void bind_pixels(pybind11::module_& module);
void bind_compiled(pybind11::module_& module);
void bind_bits(pybind11::module_& module);
void bind_pareto(pybind11::module_& module);
void bind_robby(pybind11::module_& module);

}  // namespace gamete::bindings
