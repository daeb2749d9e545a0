#include "kernels/pixels.hpp"

#include "bindings/families.hpp"
#include "bindings/record.hpp"
#include "bindings/settings.hpp"

namespace gamete::bindings {
namespace {

class BoundPixelGA {
 public:
  BoundPixelGA(const py::object& plan, const py::object& state, const py::object& record,
               const py::array& targets, u64 key, u64 first_pixel, int close_enough, size_t threads)
      : plan_(read_plan(plan)),
        group_(interruptible_threads(threads)),
        search_(start(state, record, targets, key, first_pixel,
                      std::clamp(close_enough, -1, int(PixelGA::kBits)))) {}

  size_t step(const py::array& totals) {
    const Busy busy(busy_);
    double* sums = data_of<double>(totals, "totals", {5});
    py::gil_scoped_release unlocked;
    return search_.step(sums, group_);
  }

  void update_record() {
    const Busy busy(busy_);
    py::gil_scoped_release unlocked;
    search_.update_record();
  }

  i64 paint(const py::array& colours) {
    const Busy busy(busy_);
    u8* bytes = data_of<u8>(colours, "colours", {search_.size(), 3});
    py::gil_scoped_release unlocked;
    return search_.paint(bytes);
  }

 private:
  PixelGA start(const py::object& state, const py::object& any_record, const py::array& targets,
                u64 key, u64 first_pixel, int close_enough) {
    std::optional<Record> record;
    if (!any_record.is_none()) record = read_record(any_record, 1, held_);
    const std::span<const u32> wanted =
        vector_of<u32>(targets, "targets", record ? record->runs : kAny);
    const size_t count = wanted.size();
    require(
        PixelGA::suits(plan_) && count <= kMaxPopulation && (!record || record->objectives == 1),
        "the plan does not suit the pixels' kernel");
    u32* const cells = held_.take<u32>(state, "cells",
                                       {divide_up(count, PixelGA::kPixelsPerBlock),
                                        PixelGA::kIndividuals, PixelGA::kPixelsPerBlock});
    u32* const pixels = held_.take<u32>(state, "pixels", {count});
    u64 outside = 0;
    for (size_t i = 0; i < count; ++i) outside |= u64{pixels[i] >= count};
    for (size_t i = 0; record && i < count; ++i) outside |= u64(record->generation[i]) >> 40;
    require(!outside, "a pixel or its generation is out of range");
    return {plan_,           reinterpret_cast<PixelGA::Block*>(cells),
            {pixels, count}, record,
            wanted.data(),   key,
            first_pixel,     close_enough};
  }

  Plan plan_;
  ThreadGroup group_;
  Held held_;
  PixelGA search_;
  bool busy_ = false;
};

}  // namespace

void bind_pixels(py::module_& module) {
  py::class_<BoundPixelGA>(module, "pixel_ga", py::module_local())
      .def(py::init<const py::object&, const py::object&, const py::object&, const py::array&, u64,
                    u64, int, size_t>())
      .def("step", &BoundPixelGA::step)
      .def("paint", &BoundPixelGA::paint)
      .def("update_record", &BoundPixelGA::update_record);
}

}  // namespace gamete::bindings
