#pragma once

#include "bindings/arrays.hpp"
#include "kernels/record.hpp"

namespace gamete::bindings {

Record read_record(const py::object& source, size_t words, Held& held);

}  // namespace gamete::bindings
