// Each instruction set is a module of its own, so that the linker can never hand one set's copy of
// an inline function to another's code.
#include "bindings/families.hpp"

static void bind_all(pybind11::module_& module) {
  using namespace gamete::bindings;
  bind_operators(module);
  bind_engine(module);
  bind_cmaes(module);
  bind_descent(module);
  bind_annealing(module);
  bind_pyramid(module);
  bind_parzen(module);
  bind_turns(module);
  bind_record(module);
  bind_pixels(module);
  bind_compiled(module);
  bind_bits(module);
  bind_pareto(module);
  bind_robby(module);
}

// The bindings are compiled once and linked into every module. Python calls only the entry point
// that matches the file's name.
PYBIND11_MODULE(baseline, module) { bind_all(module); }
PYBIND11_MODULE(avx2, module) { bind_all(module); }
PYBIND11_MODULE(avx512, module) { bind_all(module); }
