// A vector of numeric genes' bounds and kinds, and what every numeric operator does with them.
#pragma once

#include "kernels/layout.hpp"
#include "support/random.hpp"

namespace gamete {

struct NumberGenes {
  F64 low, high;
  U64 kinds;
  bool all_real;

  GAMETE_INLINE NumberGenes(const Layout& layout, size_t first)
      : low(load<F64>(layout.low.data() + first)),
        high(load<F64>(layout.high.data() + first)),
        kinds(load(layout.kinds.data() + first)),
        all_real(layout.all_real) {}

  // The same genes, with the bounds of their home.
  GAMETE_INLINE NumberGenes at_home(const Layout& layout, size_t first) const {
    NumberGenes home = *this;
    home.low = load<F64>(&layout.home_low[first]), home.high = load<F64>(&layout.home_high[first]);
    return home;
  }

  GAMETE_INLINE NumberGenes at_home(const Layout& layout, U64 genes) const {
    if (layout.home_is_all) return *this;
    NumberGenes home = *this;
    home.low = gather<F64>(layout.home_low.data(), genes);
    home.high = gather<F64>(layout.home_high.data(), genes);
    return home;
  }

  GAMETE_INLINE NumberGenes(const Layout& layout, U64 genes)
      : low(gather<F64>(layout.low.data(), genes)),
        high(gather<F64>(layout.high.data(), genes)),
        kinds(layout.all_real ? U64{} : gather(layout.kinds.data(), genes)),
        all_real(layout.all_real) {}

  // The nearest value that the gene can take.
  GAMETE_INLINE F64 nearest_allowed(F64 value) const {
    const F64 inside = clamp(value, low, high);
    return all_real ? inside : kinds == kReal ? inside : nearest(inside);
  }

  // The same, but a choice has no in-between and takes `choice`.
  GAMETE_INLINE F64 nearest_allowed(F64 value, F64 choice) const {
    return all_real ? nearest_allowed(value) : kinds == kChoice ? choice : nearest_allowed(value);
  }

  GAMETE_INLINE F64 any_value(F64 fraction) const {
    const F64 real = low + fraction * (high - low);
    return nearest_allowed(kinds == kReal ? real : low + floor(fraction * (high - low + 1.0)));
  }

  // For integers and choices: uniform over the values other than `current`.
  GAMETE_INLINE F64 other_value(F64 current, F64 fraction) const {
    const F64 drawn = low + floor(fraction * (high - low));
    return nearest_allowed(drawn >= current ? drawn + 1.0 : drawn);
  }
};

}  // namespace gamete
