// The one module that is safe to load anywhere: it says which of the others are.
#include <pybind11/pybind11.h>

namespace {

pybind11::list instruction_sets() {
  pybind11::list supported;
  supported.append("baseline");
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt")) {
    supported.append("avx2");
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
      supported.append("avx512");
    }
  }
#endif
  return supported;
}

}  // namespace

PYBIND11_MODULE(cpu, module) { module.def("instruction_sets", instruction_sets); }
