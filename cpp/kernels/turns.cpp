#include "kernels/turns.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/costs.hpp"

namespace gamete {
namespace {

// A turn that finds a new best is charged only a part of its evaluations, which halves with each
// such turn in a row. So a long, steady descent gets most of them.
constexpr double kFirstDiscount = 1.0 / 4, kDeepestDiscount = 1.0 / 32;
// A turn takes about this part of the evaluations so far, so that turns are few.
constexpr double kTurn = 0.12;

// It wraps around, since a checkpoint may hold any counts.
i64 minus(i64 a, i64 b) { return i64(u64(a) - u64(b)); }

}  // namespace

void charge(const Turns& turns, bool opening) {
  const i64 part = std::clamp<i64>(turns.part, 0, i64(turns.parts) - 1);
  const i64 spent = std::max(minus(turns.evaluations, turns.before), turns.length);
  double& discount = turns.discounts[part];
  i64& head_start = turns.head_starts[part];
  turns.widths[part] = double(spent) / double(turns.length);
  discount = turns.last_improved == turns.turn
                 ? std::clamp(discount / 2, kDeepestDiscount, kFirstDiscount)
                 : 1;
  if (head_start <= 0)
    turns.charges[part] += double(spent) * discount / std::max(turns.shares[part], 1e-9);
  head_start = minus(head_start > 0 && !opening ? 0 : head_start, spent);
}

void begin_turn(const Turns& turns, const u8* eligible, const i64* shortest) {
  size_t part = 0;
  double least = kInfinity;
  for (size_t k = 0; k < turns.parts; ++k) {
    const double charged = turns.shares[k] > 0 ? turns.charges[k] : kInfinity;
    if (const double own = turns.head_starts[k] > 0 ? -1 : charged; eligible[k] && own < least)
      least = own, part = k;
  }
  // A part that sits out saves nothing up.
  if (std::count(eligible, eligible + turns.parts, 0)) {
    for (size_t k = 0; k < turns.parts; ++k) turns.charges[k] = std::max(turns.charges[k], least);
  }
  const double wanted =
      kTurn * double(turns.evaluations) * std::sqrt(turns.shares[part]) / turns.widths[part];
  turns.length = wanted > double(shortest[part]) ? i64(std::min(wanted, 1e18)) : shortest[part];
  turns.part = i64(part), turns.before = turns.evaluations, turns.left = turns.length;
  turns.turn = minus(turns.turn, -1);
}

}  // namespace gamete
