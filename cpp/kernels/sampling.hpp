#pragma once

#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

// Fills stored rows first .. first + count - 1 of `genomes`, uniformly over the space.
void sample(const Layout& layout, u64 key, u64* genomes, size_t first, size_t count,
            Scratch& scratch);

}  // namespace gamete
