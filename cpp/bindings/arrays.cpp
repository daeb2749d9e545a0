#include "bindings/arrays.hpp"

namespace gamete::bindings {

void check_array(const py::array& array, const char* name, char kind, size_t item_size,
                 std::initializer_list<size_t> shape, bool written) {
  const py::dtype type = array.dtype();
  if (type.kind() != kind || size_t(type.itemsize()) != item_size || type.byteorder() == '>') {
    throw py::type_error(std::string(name) + " has the wrong dtype, " + std::string(py::str(type)));
  }
  const auto refuse = [&](const char* fault) { throw py::value_error(name + std::string(fault)); };
  if (size_t(array.ndim()) != shape.size()) refuse(" has the wrong number of dimensions");
  int axis = 0;
  for (const size_t wanted : shape) {
    if (wanted != kAny && extent(array, axis) != wanted) refuse(" has the wrong shape");
    ++axis;
  }
  if (!(array.flags() & py::array::c_style)) refuse(" must be contiguous");
  if (reinterpret_cast<std::uintptr_t>(array.data()) % item_size) refuse(" must be aligned");
  if (written && !array.writeable()) refuse(" must be writable");
}

py::array as_array(const py::handle& value, const char* name) {
  if (!py::isinstance<py::array>(value))
    throw py::type_error(name + std::string(" must be an array"));
  return py::reinterpret_borrow<py::array>(value);
}

// Straight from NumPy: pybind11's constructor first builds two vectors, which doubles the cost.
py::array new_array(const py::dtype& type, std::initializer_list<size_t> shape) {
  const auto& numpy = py::detail::npy_api::get();
  PyObject* const array = numpy.PyArray_NewFromDescr_(
      numpy.PyArray_Type_, type.inc_ref().ptr(), int(shape.size()),
      reinterpret_cast<const Py_intptr_t*>(shape.begin()), nullptr, nullptr, 0, nullptr);
  if (!array) throw py::error_already_set();
  return py::reinterpret_steal<py::array>(array);
}

void check_indices(std::span<const i64> indices, size_t limit, const char* name) {
  u64 outside = 0;
  for (const i64 index : indices) outside |= u64(index) | (limit - 1 - u64(index));
  if (outside >> 63) throw py::value_error(name + std::string(" holds an index out of range"));
}

ThreadGroup interruptible_threads(size_t threads) {
  require(threads >= 1, "threads must be at least 1");
  return ThreadGroup(threads, [] {
    py::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
}

}  // namespace gamete::bindings
