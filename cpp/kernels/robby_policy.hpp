// A strategy as a Boolean function of seven bits, evaluated in every bit lane at once.
#pragma once

#include <array>

#include "kernels/robby_coordinate.hpp"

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
    return pinned(plus_product(constant, inputs[kDepth - 1], slope));
  }
}

// twig(pair) is the node over two leaves, whose input is the can in his own cell.
template <class Leaves, class Twig>
GAMETE_INLINE Action decide(const Leaves& by_bit, const Axis& vertical, const Axis& horizontal,
                            Twig twig) {
  const U64 inputs[4] = {horizontal.second, horizontal.first, vertical.second, vertical.first};
  Action action{};
#pragma GCC unroll 1
  for (const auto& leaves : by_bit) {
    const auto node = [&](size_t i) GAMETE_INLINE_LAMBDA { return twig(&leaves[2 * i]); };
    action = {action.high, action.walks, tree<4>(0, inputs, node)};
  }
  return action;
}

class Policy {
  friend class PolicyPack;

 public:
  // The situation that each value of the seven bits stands for: a leaf's five, then the walls' two.
  using Situations = std::array<u8, 4 * kLeaves>;

  static Situations situations_on(const Rules& rules) {
    Situations situations;
    for (size_t seen = 0; seen < situations.size(); ++seen) {
      const size_t leaf = seen / 4, walls = seen % 4;
      situations[seen] = u8(27 * axis_digits(walls >> 1, leaf >> 3, rules.rows) +
                            3 * axis_digits(walls & 1, leaf >> 1 & 3, rules.columns) + (leaf & 1));
    }
    return situations;
  }

  Policy(const u8* strategy, const Situations& situations) {
    // An Action's three bits, a byte apart, so that one word builds a leaf of each tree.
    constexpr u32 kLow = 1, kHigh = 1 << 8, kWalks = 1 << 16;
    static constexpr u32 kCodes[kActions] = {
        kWalks, kWalks | kLow, kWalks | kHigh, kWalks | kHigh | kLow, kHigh, kLow, 0};
    u32 truths[kLeaves] = {};
    for (size_t leaf = 0; leaf < kLeaves; ++leaf) {
      for (size_t walls = 0; walls < 4; ++walls) {
        truths[leaf] |= kCodes[strategy[situations[4 * leaf + walls]]] << walls;
      }
    }
    repeat<5>(5, [&](size_t depth) GAMETE_INLINE_LAMBDA {
      repeat<kLeaves>(kLeaves, [&](size_t i) GAMETE_INLINE_LAMBDA {
        if (i >> depth & 1) truths[i] ^= truths[i - (size_t{1} << depth)];
      });
    });
    for (size_t bit = 0; bit < 3; ++bit) {
      for (size_t leaf = 0; leaf < kLeaves; ++leaf) {
        leaves_[bit][leaf] = u8((truths[leaf] >> 8 * bit & 15) * kLanes);
      }
    }
  }

  // Strategies that agree on every situation of this grid are equivalent.
  bool operator<(const Policy& other) const {
    return std::memcmp(&leaves_, &other.leaves_, sizeof leaves_) < 0;
  }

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
    return decide(leaves_, vertical, horizontal, [&](const u8* pair) GAMETE_INLINE_LAMBDA {
      // Loads are what a tree waits for, so one fetches both offsets.
      const u64 offsets = opaque(u64{load<u16>(pair)});
      const auto* const words = reinterpret_cast<const u64*>(functions);
      return pinned(plus_product(load(words + u8(offsets)), here, load(words + u8(offsets >> 8))));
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

  // Offsets into the table of functions, in words.
  std::array<std::array<u8, kLeaves>, 3> leaves_{};
};

// Several strategies in one vector, for sessions too few to fill it. A step costs twice as much.
class PolicyPack {
 public:
  void add(const Policy& policy, U64 lanes) {
    for (size_t bit = 0; bit < 3; ++bit) {
      for (size_t leaf = 0; leaf < kLeaves; ++leaf) {
        // From a truth table to the terms of an exclusive-or of products.
        u64 terms = policy.leaves_[bit][leaf] / kLanes;
        terms ^= terms << 1 & 0b1010;
        terms ^= terms << 2;
        for (size_t k = 0; k < 4; ++k) leaves_[bit][leaf][k] |= lanes & (0 - (terms >> k & 1));
      }
    }
  }

  GAMETE_INLINE Action act(const Axis& vertical, const Axis& horizontal, U64 here,
                           const Policy::Functions&) const {
    const U64 inputs[3] = {horizontal.at_wall, vertical.at_wall, here};
    return decide(leaves_, vertical, horizontal, [&](const U64(*pair)[4]) GAMETE_INLINE_LAMBDA {
      return tree<3>(0, inputs, [&](size_t k) GAMETE_INLINE_LAMBDA { return pair[k / 4][k % 4]; });
    });
  }

 private:
  U64 leaves_[3][kLeaves][4] = {};
};

}  // namespace gamete::robby
