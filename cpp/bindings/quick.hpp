// Methods that are called in every generation. pybind11's dispatch would take as long as a small
// generation does, so these go straight through CPython's fast calling convention.
#pragma once

#include "bindings/arrays.hpp"

namespace gamete::bindings {

inline py::object as_object(py::object value) { return value; }
inline py::object as_object(size_t value) { return py::int_(value); }
inline py::object as_object(bool value) { return py::bool_(value); }

template <auto kMethod>
struct Quick;

// For a method whose arguments are all handles.
template <class Owner, class Returned, class... Handles, Returned (Owner::*kMethod)(Handles...)>
struct Quick<kMethod> {
  static PyObject* call(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
    try {
      if (count != sizeof...(Handles)) throw py::type_error("wrong number of arguments");
      const auto held = reinterpret_cast<py::detail::instance*>(self)->get_value_and_holder();
      if (!held.holder_constructed()) throw py::type_error("the object was never initialised");
      return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        Owner& owner = *held.template value_ptr<Owner>();
        if constexpr (std::is_void_v<Returned>) {
          (owner.*kMethod)(arguments[kIndex]...);
          return py::none().release().ptr();
        } else {
          return as_object((owner.*kMethod)(arguments[kIndex]...)).release().ptr();
        }
      }(std::index_sequence_for<Handles...>());
    } catch (py::error_already_set& error) {
      error.restore();
    } catch (...) {
      py::detail::try_translate_exceptions();
    }
    return nullptr;
  }
};

// The class must be final, so that every instance holds exactly one `Owner`.
template <auto kMethod, class Owner>
void def_quick(py::class_<Owner>& type, const char* name) {
  static PyMethodDef definition{
      name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Quick<kMethod>::call)),
      METH_FASTCALL, nullptr};
  type.attr(name) = py::reinterpret_steal<py::object>(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition));
}

}  // namespace gamete::bindings
