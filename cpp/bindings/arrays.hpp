// Arrays are checked by hand and never converted: pybind11's own casts would silently copy a
// mistyped output, and cost several times as much.
#pragma once

#include <pybind11/numpy.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "support/parallel.hpp"

namespace gamete::bindings {

namespace py = pybind11;

// In a shape: any extent.
inline constexpr size_t kAny = ~size_t{0};

inline void require(bool holds, const char* complaint) {
  if (!holds) throw py::value_error(complaint);
}

void check_array(const py::array& array, const char* name, char kind, size_t item_size,
                 std::initializer_list<size_t> shape, bool written);

template <class T>
constexpr char kind_of() {
  if (std::is_same_v<T, bool>) return 'b';
  return std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
}

// The data of a contiguous array of exactly this type and shape, writable unless T is const.
template <class T>
T* data_of(const py::array& array, const char* name, std::initializer_list<size_t> shape) {
  check_array(array, name, kind_of<std::remove_const_t<T>>(), sizeof(T), shape,
              !std::is_const_v<T>);
  return static_cast<T*>(const_cast<void*>(array.data()));
}

inline size_t extent(const py::array& array, int axis) { return size_t(array.shape(axis)); }

template <class T>
std::span<const T> vector_of(const py::array& array, const char* name, size_t size = kAny) {
  const T* values = data_of<const T>(array, name, {size});
  return {values, extent(array, 0)};
}

void check_indices(std::span<const i64> indices, size_t limit, const char* name);

template <class T>
py::array_t<T> new_array(std::initializer_list<size_t> shape) {
  return py::array_t<T>(std::vector<py::ssize_t>(shape.begin(), shape.end()));
}

// A crew whose long kernels stop on Ctrl-C.
Crew interruptible_crew(size_t threads);

// Releases the interpreter's lock, unless the work is so short that taking it back, perhaps behind
// another thread, would cost more.
class Unlocked {
 public:
  explicit Unlocked(bool worthwhile) {
    if (worthwhile) released_.emplace();
  }

 private:
  std::optional<py::gil_scoped_release> released_;
};

// Runs work(crew) without the interpreter's lock.
template <class Work>
auto released(size_t threads, Work work) {
  Crew crew = interruptible_crew(threads);
  py::gil_scoped_release unlocked;
  return work(crew);
}

}  // namespace gamete::bindings
