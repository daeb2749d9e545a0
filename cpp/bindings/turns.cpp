#include "kernels/turns.hpp"

#include "bindings/arrays.hpp"
#include "bindings/families.hpp"

namespace gamete::bindings {
namespace {

void pass_turns(const py::dict& state, py::handle runs, py::handle opening, py::handle eligible,
                py::handle shares, py::handle shortest, size_t) {
  Held held;
  double* const charges = held.take<double>(state, "charges", {kAny, kAny});
  const size_t count = held.last_extent(0), parts = held.last_extent(1);
  const auto by_run = [&](const char* name) { return held.take<i64>(state, name, {count}); };
  const auto flags = [](const bool* values) { return reinterpret_cast<const u8*>(values); };
  double* const discounts = held.take<double>(state, "discounts", {count, parts});
  double* const widths = held.take<double>(state, "widths", {count, parts});
  i64* const head_starts = held.take<i64>(state, "head_starts", {count, parts});
  i64 *const part = by_run("part"), *const before = by_run("before");
  i64 *const length = by_run("length"), *const left = by_run("left");
  i64 *const turn = by_run("generation"), *const evaluations = by_run("evaluations");
  const i64* const last_improved = by_run("last_improved");
  const u8* const constrained = flags(held.take<bool>(state, "constrained", {count}));
  const auto due = vector_of<i64>(runs, "runs");
  check_indices(due, count, "runs");
  require(parts > 0, "a portfolio needs a part");
  const u8* const opens = flags(data_of<const bool>(opening, "opening", {due.size()}));
  const u8* const allowed = flags(data_of<const bool>(eligible, "eligible", {parts}));
  const double* const both = data_of<const double>(shares, "shares", {2, parts});
  const i64* const fewest = data_of<const i64>(shortest, "shortest", {parts});
  for (size_t slot = 0; slot < due.size(); ++slot) {
    const size_t run = size_t(due[slot]), first = run * parts;
    const Turns turns{parts,
                      both + (constrained[run] ? parts : 0),
                      charges + first,
                      discounts + first,
                      widths + first,
                      head_starts + first,
                      part[run],
                      before[run],
                      length[run],
                      left[run],
                      turn[run],
                      evaluations[run],
                      last_improved[run]};
    charge(turns, opens[slot]);
    begin_turn(turns, allowed, fewest);
  }
}

}  // namespace

void bind_turns(py::module_& module) { module.def("pass_turns", pass_turns); }

}  // namespace gamete::bindings
