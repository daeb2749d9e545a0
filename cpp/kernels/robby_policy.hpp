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

inline constexpr size_t kLeaves = 32;

// Each of an action's bits is a tree over five of the seven inputs, whose leaves are functions of
// the two that say whether he is at a wall. As an exclusive-or of products, a node is a ^ (x & b):
// cheaper than a choice.
template <size_t kDepth, class Leaf>
GAMETE_INLINE U64 tree(size_t first, const U64* inputs, Leaf leaf) {
  if constexpr (kDepth == 0) {
    return leaf(first);
  } else {
    const U64 constant = tree<kDepth - 1>(first, inputs, leaf);
    const U64 slope = tree<kDepth - 1>(first + (1 << (kDepth - 1)), inputs, leaf);
    return pinned(GAMETE_LOGIC(constant, inputs[kDepth - 1], slope, a ^ (b & c)));
  }
}

template <class Leaves, class Value>
GAMETE_INLINE Action decide(const Leaves& by_bit, const Axis& vertical, const Axis& horizontal,
                            U64 here, Value value) {
  const U64 inputs[5] = {here, horizontal.second, horizontal.first, vertical.second,
                         vertical.first};
  Action action{};
#pragma GCC unroll 1
  for (const auto& leaves : by_bit) {
    const auto leaf = [&](size_t i) GAMETE_INLINE_LAMBDA { return value(leaves[i]); };
    action = {action.high, action.walks, tree<5>(0, inputs, leaf)};
  }
  return action;
}

class Policy {
  friend class Team;

 public:
  Policy(const u8* strategy, const Rules& rules) {
    constexpr u8 kCodes[kActions] = {4, 5, 6, 7, 2, 1, 0};
    for (size_t seen = 0; seen < 128; ++seen) {
      const size_t leaf = seen / 4, walls = seen % 4;
      const size_t situation = 27 * axis_digits(walls >> 1, leaf >> 3, rules.rows) +
                               3 * axis_digits(walls & 1, leaf >> 1 & 3, rules.columns) +
                               (leaf & 1);
      const u8 code = kCodes[strategy[situation]];
      for (size_t bit = 0; bit < 3; ++bit) {
        leaves_[bit][leaf] |= u16((code >> bit & 1) * sizeof(U64) << walls);
      }
    }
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

  // The tree's leaves: the 16 functions of two bits, by their truth tables. The walls are known
  // before the cans, so these are stored well before they are read.
  struct Functions {
    U64 values[16];

    GAMETE_INLINE Functions() { values[0] = U64{}, values[15] = ~U64{}; }

    GAMETE_INLINE void fill(U64 x, U64 y) {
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
    }
  };

  GAMETE_INLINE Action act(const Axis& vertical, const Axis& horizontal, U64 here,
                           const Functions& table) const {
    const U64* const functions = opaque(table.values);
    return decide(leaves_, vertical, horizontal, here, [&](u16 leaf) GAMETE_INLINE_LAMBDA {
      return load(reinterpret_cast<const char*>(functions) + leaf);
    });
  }

 private:
  // The two base-3 digits that an Axis's bits stand for.
  static size_t axis_digits(bool at_wall, size_t bits, size_t length) {
    constexpr size_t kWall = 2;
    const size_t first = bits >> 1 & 1, second = bits & 1;
    if (length == 1) return 3 * kWall + kWall;
    if (!at_wall) return 3 * first + second;
    return first ? 3 * second + kWall : 3 * kWall + second;
  }

  // Byte offsets into the table of functions.
  std::array<std::array<u16, kLeaves>, 3> leaves_{};
};

// Several strategies in one vector, for sessions too few to fill it. A step costs twice as much.
class Team {
 public:
  void add(const Policy& policy, U64 lanes) {
    for (size_t bit = 0; bit < 3; ++bit) {
      for (size_t leaf = 0; leaf < kLeaves; ++leaf) {
        const u64 truths = policy.leaves_[bit][leaf] / sizeof(U64);
        for (size_t k = 0; k < 4; ++k) leaves_[bit][leaf][k] |= lanes & (0 - (truths >> k & 1));
      }
    }
  }

  GAMETE_INLINE Action act(const Axis& vertical, const Axis& horizontal, U64 here,
                           const Policy::Functions&) const {
    return decide(
        leaves_, vertical, horizontal, here, [&](const U64(&truths)[4]) GAMETE_INLINE_LAMBDA {
          return choose(vertical.at_wall, choose(horizontal.at_wall, truths[3], truths[2]),
                        choose(horizontal.at_wall, truths[1], truths[0]));
        });
  }

 private:
  U64 leaves_[3][kLeaves][4] = {};
};

}  // namespace gamete::robby
