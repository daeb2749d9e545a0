// Operators applied straight to a caller's rows, a chunk at a time: packed, varied and unpacked
// while in cache.
#pragma once

#include "kernels/crossover.hpp"
#include "kernels/mutation.hpp"

namespace gamete {

// Each is false if an input row is not a genome of the layout. `right` may be null.
bool cross_rows(const Crossover& crossover, const Layout& layout, const u8* first, const u8* second,
                size_t count, u64 key, u8* left, u8* right, ThreadGroup& group);
bool mutate_rows(const Mutation& mutation, const Layout& layout, const u8* rows, size_t count,
                 u64 key, u8* mutated, ThreadGroup& group);
bool pack_rows(const Layout& layout, const u8* rows, size_t count, u64* genomes,
               ThreadGroup& group);

// Unpacks the genomes that `chosen` names, or the first `count` if it is null.
void unpack_rows(const Layout& layout, const u64* genomes, const i64* chosen, size_t count,
                 u8* rows, ThreadGroup& group);

}  // namespace gamete
