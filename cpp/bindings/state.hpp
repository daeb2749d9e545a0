// Python's arrays as the kernels' State and Brood.
#pragma once

#include "bindings/arrays.hpp"
#include "kernels/generation.hpp"

namespace gamete::bindings {

py::array as_array(const py::object& value, const char* name);

// Keeps alive the arrays whose data it hands out.
class Held {
 public:
  template <class T>
  T* take(const py::object& owner, const char* name, std::initializer_list<size_t> shape) {
    return data_of<T>(arrays_.emplace_back(as_array(owner.attr(name), name)), name, shape);
  }
  const py::array& last() const { return arrays_.back(); }

 private:
  std::vector<py::array> arrays_;
};

// The interpreter's lock is released during a call, so a thread or a signal handler could re-enter.
class Busy {
 public:
  explicit Busy(bool& flag) : flag_(flag) {
    if (flag) throw std::runtime_error("this run is in use by another thread");
    flag = true;
  }
  ~Busy() { flag_ = false; }

 private:
  bool& flag_;
};

State read_state(const py::object& source, const Plan& plan, Held& held);
Brood read_brood(const py::object& source, const Plan& plan, size_t runs, Held& held);

}  // namespace gamete::bindings
