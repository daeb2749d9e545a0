// Scans of index arrays, for the bindings, which are themselves built for no instruction set.
#pragma once

#include "support/types.hpp"

namespace gamete {

bool all_below(const i64* indices, size_t count, size_t limit);

// The end of the stretch of equal entries that starts at `begin`.
size_t end_of_run(const i64* runs, size_t begin, size_t end);

}  // namespace gamete
