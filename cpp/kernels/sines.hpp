#pragma once

#include "kernels/decode.hpp"

namespace gamete {

// 3 - sin(2x)^2 - sin(2y)^2 of packed genomes that decode to (x, y).
void score_sines(const Decoder& decoder, const u64* genomes, const i64* rows, size_t count,
                 double* scores);

}  // namespace gamete
