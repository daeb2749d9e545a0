#pragma once

#include "support/types.hpp"

namespace gamete {

// Scores packed genomes by their bits equal to a target's. Each group of `size` genomes has
// the target that `target_of` names.
void count_matches(const u64* genomes, size_t groups, size_t size, size_t bits, const u64* targets,
                   const i64* target_of, double* scores);

// The number of places where two rows of bools differ.
size_t hamming_distance(const u8* row, const u8* target, size_t length);

}  // namespace gamete
