// Built once per instruction set. Separate modules mean that the linker can never hand one set's
// copy of an inline function to another's code.
#include "bindings/families.hpp"

PYBIND11_MODULE(GAMETE_MODULE, module) {
  using namespace gamete::bindings;
  bind_operators(module);
  bind_engine(module);
  bind_record(module);
  bind_pixels(module);
  bind_bits(module);
  bind_pareto(module);
  bind_robby(module);
}
