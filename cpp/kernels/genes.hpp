// Single genes of stored bits or symbols.
#pragma once

#include "kernels/layout.hpp"

namespace gamete {

inline size_t alphabet_of(const Layout& layout) {
  return layout.family == Family::bits ? 2 : layout.alphabet;
}

inline u64 gene_of(const Layout& layout, const u64* genome, size_t gene) {
  const size_t bit = gene * layout.gene_bits;
  return genome[bit / 64] >> bit % 64 & low_bits(layout.gene_bits);
}

inline void toggle(const Layout& layout, u64* genome, size_t gene, u64 bits) {
  const size_t bit = gene * layout.gene_bits;
  genome[bit / 64] ^= bits << bit % 64;
}

// The symbol that lies 1 to alphabet - 1 places further round.
inline u64 shifted_symbol(u64 symbol, size_t shift, size_t alphabet) {
  const u64 further = std::min(symbol, alphabet - 1) + shift;
  return further < alphabet ? further : further - alphabet;
}

}  // namespace gamete
