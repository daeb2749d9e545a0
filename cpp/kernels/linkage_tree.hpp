// Which genes vary together in a population (Thierens, 2010).
#pragma once

#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

// `order` lists the genes so that each cluster is a stretch of it. `clusters` has room for twice as
// many (first, size) pairs as there are genes. Returns their number; the smallest come first.
size_t learn_linkage(const Layout& layout, const u64* genomes, size_t count, u32* order,
                     u32* clusters, Scratch& scratch);

}  // namespace gamete
