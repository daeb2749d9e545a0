// The one module that is safe to load anywhere: it says which of the others were built and can run.
// It uses CPython's own interface, because pybind11 would add seconds to every build.
#include <Python.h>

#include <initializer_list>

namespace {

// Each instruction set includes those before it.
enum class InstructionSet { baseline, avx2, avx512 };

#if defined(GAMETE_HAS_AVX_MODULES)

// The processor is asked directly: __builtin_cpu_supports needs a library that clang-cl does not
// link, and the headers for these two instructions differ by compiler.
struct Registers {
  unsigned eax, ebx, ecx, edx;
};

Registers cpuid(unsigned leaf) {
  Registers out;
  asm("cpuid" : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx) : "a"(leaf), "c"(0));
  return out;
}

// The registers that the operating system saves when it switches threads.
unsigned saved_registers() {
  unsigned low, high;
  // Volatile, so that it cannot be moved ahead of the test for whether it exists.
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool has_bits(unsigned word, std::initializer_list<int> bits) {
  for (const int bit : bits) {
    if (!(word >> bit & 1)) return false;
  }
  return true;
}

// The features are those that CMakeLists.txt turns on for each module.
InstructionSet best_instruction_set() {
  enum { kPopcnt = 23, kXgetbv = 27, kAvx = 28 };
  enum { kBmi = 3, kAvx2 = 5, kBmi2 = 8 };
  enum { kAvx512F = 16, kAvx512Dq = 17, kAvx512Bw = 30, kAvx512Vl = 31 };
  enum { kXmm = 1, kYmm = 2, kMasks = 5, kLowZmm = 6, kHighZmm = 7 };

  if (cpuid(0).eax < 7 || !has_bits(cpuid(1).ecx, {kPopcnt, kXgetbv, kAvx})) {
    return InstructionSet::baseline;
  }
  const unsigned features = cpuid(7).ebx, saved = saved_registers();
  if (!has_bits(features, {kBmi, kAvx2, kBmi2}) || !has_bits(saved, {kXmm, kYmm})) {
    return InstructionSet::baseline;
  }
  if (!has_bits(features, {kAvx512F, kAvx512Dq, kAvx512Bw, kAvx512Vl}) ||
      !has_bits(saved, {kMasks, kLowZmm, kHighZmm})) {
    return InstructionSet::avx2;
  }
  return InstructionSet::avx512;
}

#else

InstructionSet best_instruction_set() { return InstructionSet::baseline; }

#endif

PyObject* instruction_sets(PyObject*, PyObject*) {
  const InstructionSet best = best_instruction_set();
  if (best == InstructionSet::avx512) return Py_BuildValue("[sss]", "baseline", "avx2", "avx512");
  if (best == InstructionSet::avx2) return Py_BuildValue("[ss]", "baseline", "avx2");
  return Py_BuildValue("[s]", "baseline");
}

PyMethodDef methods[] = {{"instruction_sets", instruction_sets, METH_NOARGS, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cpu", nullptr, 0, methods, {}, {}, {}, {}};

}  // namespace

PyMODINIT_FUNC PyInit_cpu() { return PyModuleDef_Init(&definition); }
