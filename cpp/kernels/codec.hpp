// Between stored words and the rows that callers see: bool for bits, int64 for symbols and
// permutations, and the stored bytes themselves for the rest.
#pragma once

#include "kernels/layout.hpp"
#include "support/scratch.hpp"

namespace gamete {

size_t row_bytes(const Layout& layout);

// False if the row is not a genome of the layout.
bool pack(const Layout& layout, const u8* row, u64* words, Scratch& scratch);

void unpack(const Layout& layout, const u64* words, u8* row);

// Whether stored words hold a genome that operators can safely take.
bool well_formed(const Layout& layout, const u64* words, Scratch& scratch);

// Copies an unpacked row of bits, symbols or numbers. False if it is not a genome.
bool copy_row(const Layout& layout, const u8* row, u8* copy);

// For genes on a log scale. Unlike the C library's, they have the same bits on every processor.
void exponentials(const double* values, size_t count, double* powers);

}  // namespace gamete
