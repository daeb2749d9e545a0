// Arrays are checked by hand and never converted: pybind11's own casts would silently copy a
// mistyped output, and cost several times as much.
#pragma once

#include <pybind11/numpy.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "support/indices.hpp"
#include "support/parallel.hpp"

namespace gamete::bindings {

namespace py = pybind11;

// In a shape: any extent.
inline constexpr size_t kAny = ~size_t{0};

inline void require(bool holds, const char* complaint) {
  if (!holds) throw py::value_error(complaint);
}

// Throws an error that says how the value differs from such an array, unless it is one.
void check_array(py::handle value, const char* name, char kind, size_t item_size,
                 std::initializer_list<size_t> shape, bool written);

template <class T>
constexpr char kind_of() {
  if (std::is_same_v<T, bool>) return 'b';
  return std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
}

// The data of a contiguous array of exactly this type and shape, writable unless T is const.
template <class T>
T* data_of(py::handle array, const char* name, std::initializer_list<size_t> shape) {
  check_array(array, name, kind_of<std::remove_const_t<T>>(), sizeof(T), shape,
              !std::is_const_v<T>);
  return reinterpret_cast<T*>(py::detail::array_proxy(array.ptr())->data);
}

// Of an array that has been checked.
inline size_t extent(py::handle array, int axis) {
  return size_t(py::detail::array_proxy(array.ptr())->dimensions[axis]);
}

template <class T>
std::span<const T> vector_of(py::handle array, const char* name, size_t size = kAny) {
  const T* values = data_of<const T>(array, name, {size});
  return {values, extent(array, 0)};
}

void check_indices(std::span<const i64> indices, size_t limit, const char* name);

// Stored genomes, and which of them a call is about.
struct Chosen {
  const u64* genomes;
  const i64* rows;
  size_t count;

  Chosen(py::handle all, py::handle chosen, size_t words)
      : genomes(data_of<const u64>(all, "genomes", {kAny, words})),
        rows(data_of<const i64>(chosen, "rows", {kAny})),
        count(extent(chosen, 0)) {
    check_indices({rows, count}, extent(all, 0), "rows");
  }
};

// The same as `data_of`, for an argument that may be None.
template <class T>
T* data_or_null(py::handle value, const char* name, std::initializer_list<size_t> shape) {
  return value.is_none() ? nullptr : data_of<T>(value, name, shape);
}

py::array new_array(const py::dtype& type, std::initializer_list<size_t> shape);

template <class T>
py::array_t<T> new_array(std::initializer_list<size_t> shape) {
  return py::reinterpret_steal<py::array_t<T>>(new_array(py::dtype::of<T>(), shape).release());
}

// `name` must be a literal: its Python string is made once, and then found by its address.
py::object attribute(py::handle owner, const char* name);

// Keeps alive the arrays whose data it hands out.
class Held {
 public:
  template <class T>
  T* take(const py::handle& owner, const char* name, std::initializer_list<size_t> shape) {
    const py::object array =
        PyDict_Check(owner.ptr()) ? py::object(owner[name]) : attribute(owner, name);
    return data_of<T>(arrays_.emplace_back(array), name, shape);
  }
  size_t last_extent(int axis) const { return extent(arrays_.back(), axis); }

 private:
  std::vector<py::object> arrays_;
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

// Work on fewer words than this is over sooner than the interpreter's lock could change hands.
inline constexpr size_t kFewWords = 1024;

// Threads whose long kernels stop on Ctrl-C.
ThreadGroup interruptible_threads(size_t threads);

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

// Runs work(group) without the interpreter's lock.
template <class Work>
auto released(size_t threads, Work work) {
  ThreadGroup group = interruptible_threads(threads);
  py::gil_scoped_release unlocked;
  return work(group);
}

// Calls work(begin, end) on ranges of `count` items that take about `nanoseconds` each.
template <class Work>
void share(size_t count, double nanoseconds, size_t threads, Work work) {
  if (double(count) * nanoseconds < kFewWords) return work(size_t{0}, count);
  released(threads, [&](ThreadGroup& group) {
    group.share(count, nanoseconds, [&](size_t begin, size_t end, Worker&) { work(begin, end); });
  });
}

// Like `released`, but work on few words keeps the lock.
template <class Work>
void briefly_or_released(size_t words, size_t threads, Work work) {
  if (words >= kFewWords) return released(threads, work);
  ThreadGroup alone(1, {});
  work(alone);
}

}  // namespace gamete::bindings
