// Whose turn it is in a portfolio. `gamete.algorithms.portfolio` describes the arrays.
#pragma once

#include "support/types.hpp"

namespace gamete {

// One run's entries. The pointers have one for each part.
struct Turns {
  size_t parts;
  const double* shares;
  double *charges, *discounts, *widths;
  i64 *head_starts, &part, &before, &length, &left, &turn;
  i64 evaluations, last_improved;
};

// Charges the turn that has ended. `opening` says whether its part still needs its head start.
void charge(const Turns& turns, bool opening);

// Gives the next turn to the eligible part that has been charged the least.
void begin_turn(const Turns& turns, const u8* eligible, const i64* shortest);

}  // namespace gamete
