// A strategy as a Boolean function of seven bits, evaluated in every bit lane at once.
#pragma once

#include <array>

#include "kernels/robby.hpp"
#include "support/simd.hpp"

namespace gamete::robby {

// What Robby sees along one axis, in three bits. Away from the walls `first` and `second` are
// the two cans; at a wall `first` says which wall, and `second` is the one can.
struct Axis {
  U64 at_wall, first, second;

  GAMETE_INLINE Axis(U64 wall_before, U64 wall_after, U64 can_before, U64 can_after)
      : at_wall(wall_before | wall_after),
        first(GAMETE_LOGIC(can_before, wall_before, wall_after, (a & ~b) | c)),
        second(choose(wall_after, can_before, can_after)) {}
};

// With `walks`, the other two bits give the direction: up, down, left, right. Without it,
// `high` is a random move and `low` alone is a pick-up.
struct Action {
  U64 low, high, walks;
};

class Policy {
 public:
  Policy(const u8* strategy, const Rules& rules) {
    constexpr u8 kCodes[kActions] = {4, 5, 6, 7, 2, 1, 0};
    for (size_t seen = 0; seen < 128; ++seen) {
      const size_t situation = 27 * axis_digits(seen >> 4, rules.rows) +
                               3 * axis_digits(seen >> 1 & 7, rules.columns) + (seen & 1);
      const u8 code = kCodes[strategy[situation]];
      for (size_t bit = 0; bit < 3; ++bit) {
        leaves_[bit][seen >> 2] |= u16((code >> bit & 1) * sizeof(U64) << (seen & 3));
      }
    }
    // As an exclusive-or of products, each node of the tree is a ^ (x & b): cheaper than a choice.
    for (auto& leaves : leaves_) {
      for (size_t half = 1; half < kLeaves; half *= 2) {
        for (size_t i = 0; i < kLeaves; ++i) {
          if (i & half) leaves[i] ^= leaves[i ^ half];
        }
      }
    }
  }

  // Strategies that agree on every situation of this grid compare equal.
  auto operator<=>(const Policy&) const = default;

  // The tree's leaves: the 16 functions of the last two bits, by their truth tables.
  struct Functions {
    U64 values[16];

    GAMETE_INLINE Functions() { values[0] = U64{}, values[15] = ~U64{}; }

    GAMETE_INLINE const U64* of(U64 x, U64 y) {
      U64* const table = opaque(values);
      table[1] = GAMETE_LOGIC(x, y, y, ~(a | b));
      table[2] = ~x & y;
      table[3] = ~x;
      table[4] = x & ~y;
      table[5] = ~y;
      table[6] = x ^ y;
      table[7] = GAMETE_LOGIC(x, y, y, ~(a & b));
      table[8] = x & y;
      table[9] = GAMETE_LOGIC(x, y, y, ~(a ^ b));
      table[10] = y;
      table[11] = GAMETE_LOGIC(x, y, y, ~a | b);
      table[12] = x;
      table[13] = GAMETE_LOGIC(x, y, y, a | ~b);
      table[14] = x | y;
      return table;
    }
  };

  GAMETE_INLINE Action act(const Axis& vertical, const Axis& horizontal, U64 here,
                           Functions& space) const {
    const U64* functions = space.of(horizontal.second, here);
    const U64 inputs[5] = {horizontal.first, horizontal.at_wall, vertical.second, vertical.first,
                           vertical.at_wall};
    Action action{};
#pragma GCC unroll 1
    for (const auto& leaves : leaves_) {
      action = {action.high, action.walks, tree<5>(leaves.data(), functions, inputs)};
    }
    return action;
  }

 private:
  static constexpr size_t kLeaves = 32;

  // The two base-3 digits that an Axis's bits stand for.
  static size_t axis_digits(size_t bits, size_t length) {
    constexpr size_t kWall = 2;
    const size_t first = bits >> 1 & 1, second = bits & 1;
    if (length == 1) return 3 * kWall + kWall;
    if (bits < 4) return 3 * first + second;
    return first ? 3 * second + kWall : 3 * kWall + second;
  }

  template <size_t kDepth>
  static GAMETE_INLINE U64 tree(const u16* leaves, const U64* functions, const U64* inputs) {
    if constexpr (kDepth == 0) {
      return load(reinterpret_cast<const char*>(functions) + *leaves);
    } else {
      const U64 constant = tree<kDepth - 1>(leaves, functions, inputs);
      const U64 slope = tree<kDepth - 1>(leaves + (1 << (kDepth - 1)), functions, inputs);
      return pinned(GAMETE_LOGIC(constant, inputs[kDepth - 1], slope, a ^ (b & c)));
    }
  }

  // Byte offsets into the table of functions.
  std::array<std::array<u16, kLeaves>, 3> leaves_{};
};

}  // namespace gamete::robby
