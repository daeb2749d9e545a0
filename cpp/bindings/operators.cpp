#include "bindings/families.hpp"
#include "bindings/quick.hpp"
#include "bindings/settings.hpp"
#include "kernels/codec.hpp"
#include "kernels/rows.hpp"

namespace gamete::bindings {
namespace {

// A layout's packing, unpacking and operators, on rows as callers see them. A row that is not a
// genome makes the result None; Python then finds it and says why.
class Codec {
 public:
  Codec(const py::object& layout, size_t threads)
      : layout_(read_layout(layout)), threads_(threads) {
    require(layout_.family != Family::parts, "each part has a codec of its own");
  }

  py::object pack(const py::array& rows) const {
    const u8* source = bytes_of(rows, kAny);
    const size_t count = extent(rows, 0);
    auto genomes = new_array<u64>({count, layout_.words()});
    u64* target = genomes.mutable_data();
    const bool fit = released(threads_, [&](ThreadGroup& group) {
      return pack_rows(layout_, source, count, target, group);
    });
    return fit ? py::object(genomes) : py::none();
  }

  py::array unpack(py::handle genomes, py::handle chosen) {
    const u64* source = data_of<const u64>(genomes, "genomes", {kAny, layout_.words()});
    std::span<const i64> indices(static_cast<const i64*>(nullptr), size_t{0});
    if (!chosen.is_none()) {
      indices = vector_of<i64>(chosen, "chosen");
      check_indices(indices, extent(genomes, 0), "chosen");
    }
    const size_t count = extent(chosen.is_none() ? genomes : chosen, 0);
    py::array rows = recycled_rows(count);
    auto* target = static_cast<u8*>(rows.mutable_data());
    briefly_or_released(count * layout_.words(), threads_, [&](ThreadGroup& group) {
      unpack_rows(layout_, source, indices.data(), count, target, group);
    });
    return rows;
  }

  py::object cross(const py::object& settings, const py::array& first, const py::array& second,
                   u64 key) const {
    const Crossover crossover = read_crossover(settings, layout_);
    const u8* lefts = bytes_of(first, kAny);
    const size_t count = extent(first, 0);
    const u8* rights = bytes_of(second, count);
    const bool single = crossover.kind == Crossover::Kind::differential;
    require(!single || count != 1, "differential variation needs at least two genomes");
    py::array left = new_rows(count), right = new_rows(single ? 0 : count);
    auto* left_bytes = static_cast<u8*>(left.mutable_data());
    auto* right_bytes = single ? nullptr : static_cast<u8*>(right.mutable_data());
    const bool fit = released(threads_, [&](ThreadGroup& group) {
      return cross_rows(crossover, layout_, lefts, rights, count, key, left_bytes, right_bytes,
                        group);
    });
    return fit ? py::object(py::make_tuple(left, right)) : py::none();
  }

  py::object mutate(const py::object& settings, const py::array& rows, u64 key) const {
    require(layout_.family != Family::opaque, "opaque genes cannot mutate");
    const Mutation mutation = read_mutation(settings, layout_);
    const u8* source = bytes_of(rows, kAny);
    const size_t count = extent(rows, 0);
    py::array mutated = new_rows(count);
    auto* target = static_cast<u8*>(mutated.mutable_data());
    const bool fit = released(threads_, [&](ThreadGroup& group) {
      return mutate_rows(mutation, layout_, source, count, key, target, group);
    });
    return fit ? py::object(mutated) : py::none();
  }

 private:
  char kind() const { return "bifiu"[int(layout_.family)]; }
  size_t item_size() const { return row_bytes(layout_) / layout_.genes; }

  const u8* bytes_of(const py::array& rows, size_t count) const {
    check_array(rows, "rows", kind(), item_size(), {count, layout_.genes}, false);
    return static_cast<const u8*>(rows.data());
  }

  py::array new_rows(size_t count) const { return new_array(type_, {count, layout_.genes}); }

  // A fitness that drops each batch gets the same memory again: new pages would cost more than
  // the unpacking. Whoever keeps a batch, or any view of it, holds a reference, and so keeps it.
  py::array recycled_rows(size_t count) {
    constexpr size_t kWorthRecycling = 1 << 15, kLine = 8 * kWidestVector;
    const size_t bytes = count * row_bytes(layout_);
    if (bytes < kWorthRecycling) return new_rows(count);
    if (memory_.ref_count() > 1 || size_t(memory_.nbytes()) < bytes + kLine)
      memory_ = new_array<u8>({bytes + bytes / 8});
    const auto start = round_up(reinterpret_cast<std::uintptr_t>(memory_.data()), kLine);
    return py::array(type_, std::vector{py::ssize_t(count), py::ssize_t(layout_.genes)},
                     reinterpret_cast<void*>(start), memory_);
  }

  Layout layout_;
  size_t threads_;
  py::array memory_;
  py::dtype type_{kind() + std::to_string(item_size())};
};

py::array select_from(const py::object& settings, const py::array& scores, bool maximize,
                      size_t count, u64 key, size_t threads) {
  const Selection selection = read_selection(settings);
  const auto values = vector_of<double>(scores, "scores");
  require(!values.empty() && values.size() <= kMaxPopulation && count <= kMaxPopulation,
          "selection needs 1 to 2^30 scores, and makes at most 2^30 choices");
  auto chosen = new_array<i64>({count});
  i64* target = chosen.mutable_data();
  released(threads, [&](ThreadGroup& group) {
    Frame frame(group.caller);
    double* costs = frame.take<double>(values.size());
    to_costs(values.data(), values.size(), maximize, costs);
    select(selection, {costs, values.size(), maximize}, key, target, count, group.caller);
  });
  return chosen;
}

py::array exp_of(const py::array& values, size_t threads) {
  const auto exponents = vector_of<double>(values, "values");
  auto powers = new_array<double>({exponents.size()});
  double* const target = powers.mutable_data();
  share(exponents.size(), 1, threads, [&](size_t begin, size_t end) {
    exponentials(exponents.data() + begin, end - begin, target + begin);
  });
  return powers;
}

}  // namespace

void bind_operators(py::module_& module) {
  py::class_<Codec> type(module, "codec", py::module_local(), py::is_final());
  def_quick<&Codec::unpack>(type, "unpack");
  type.def(py::init<const py::object&, size_t>())
      .def("pack", &Codec::pack)
      .def("cross", &Codec::cross)
      .def("mutate", &Codec::mutate);
  module.def("exp", exp_of);
  module.def("select", select_from);
}

}  // namespace gamete::bindings
