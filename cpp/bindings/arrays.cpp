#include "bindings/arrays.hpp"

#include <unordered_map>

namespace gamete::bindings {

void check_array(py::handle value, const char* name, char kind, size_t item_size,
                 std::initializer_list<size_t> shape, bool written) {
  using Numpy = py::detail::npy_api;
  static PyTypeObject* const array_type = Numpy::get().PyArray_Type_;
  if (!PyObject_TypeCheck(value.ptr(), array_type))
    throw py::type_error(name + std::string(" must be an array"));
  const auto& array = *py::detail::array_proxy(value.ptr());
  const auto& type = *py::detail::array_descriptor2_proxy(array.descr);
  if (type.kind != kind || size_t(type.elsize) != item_size || type.byteorder == '>') {
    throw py::type_error(
        name + (" has the wrong dtype, " + std::string(py::str(py::handle(array.descr)))));
  }
  const auto refuse = [&](const char* fault) { throw py::value_error(name + std::string(fault)); };
  if (size_t(array.nd) != shape.size()) refuse(" has the wrong number of dimensions");
  int axis = 0;
  for (const size_t wanted : shape) {
    if (wanted != kAny && extent(value, axis) != wanted) refuse(" has the wrong shape");
    ++axis;
  }
  if (!(array.flags & Numpy::NPY_ARRAY_C_CONTIGUOUS_)) refuse(" must be contiguous");
  if (reinterpret_cast<std::uintptr_t>(array.data) & (item_size - 1)) refuse(" must be aligned");
  if (written && !(array.flags & Numpy::NPY_ARRAY_WRITEABLE_)) refuse(" must be writable");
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

py::object attribute(py::handle owner, const char* name) {
  static std::unordered_map<const char*, py::handle> strings;
  py::handle& string = strings[name];
  if (!string && !(string = PyUnicode_InternFromString(name))) throw py::error_already_set();
  return owner.attr(string);
}

void check_indices(std::span<const i64> indices, size_t limit, const char* name) {
  if (!all_below(indices.data(), indices.size(), limit))
    throw py::value_error(name + std::string(" holds an index out of range"));
}

ThreadGroup interruptible_threads(size_t threads) {
  require(threads >= 1, "threads must be at least 1");
  return ThreadGroup(threads, [] {
    py::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
}

}  // namespace gamete::bindings
