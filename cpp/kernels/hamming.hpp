#pragma once

#include "support/types.hpp"

namespace gamete {

// For the packed genomes that `rows` names: minus the number of bits equal to the target's, so
// that lower is better.
void score_matches(const u64* genomes, const i64* rows, size_t count, size_t bits,
                   const u64* target, double* scores);

// The number of places where two rows of bools differ.
size_t hamming_distance(const u8* row, const u8* target, size_t length);

}  // namespace gamete
