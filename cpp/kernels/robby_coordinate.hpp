// The robot's row, or its column, in every bit lane: 3 * group + residue.
//
// Any three adjacent rows have different residues, so one pass finds all three without moving the
// grid. A value per place is kept as a difference: its exclusive-or with the one three places back.
// The pass then adds up differences as far as the robot, which is cheaper than choosing.
#pragma once

#include <utility>

#include "kernels/robby.hpp"
#include "support/simd.hpp"

namespace gamete::robby {

// Three rows and three columns are read at a time, so smaller grids are padded.
constexpr size_t padded(size_t side) { return std::max<size_t>(side, 3); }

// A loop that is written out in full if kCount, its length at compile time, is not 0.
template <size_t kCount, class Body>
GAMETE_INLINE void repeat(size_t count, Body body) {
  if constexpr (kCount == 0) {
#pragma GCC unroll 1
    for (size_t i = 0; i < count; ++i) body(i);
  } else {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>)
        GAMETE_INLINE_LAMBDA { (body(kIndex), ...); }(std::make_index_sequence<kCount>());
  }
}

GAMETE_INLINE U64 plus_product(U64 sum, U64 x, U64 y) {
  return GAMETE_LOGIC(sum, x, y, a ^ (b & c));
}

struct Triple {
  U64 at[3];
};

// On a side of kSide cells; 0 stands for a side known only at run time.
template <size_t kSide>
class Coordinate {
 public:
  // `start[i]` holds the lanes that begin at i.
  GAMETE_INLINE Coordinate(size_t side, const U64* start) : side_(side) {
    repeat<kGroups>(groups(), [&](size_t group) GAMETE_INLINE_LAMBDA { reached_[group] = U64{}; });
    repeat<kSide>(side, [&](size_t i) GAMETE_INLINE_LAMBDA {
      residue_.at[i % 3] |= start[i];
      for (size_t group = 1; group <= i / 3; ++group) reached_[group] |= start[i];
    });
  }

  GAMETE_INLINE size_t side() const { return kSide ? kSide : side_; }
  GAMETE_INLINE size_t size() const { return padded(side()); }

  GAMETE_INLINE U64 at(size_t i) const {
    return GAMETE_LOGIC(residue_.at[i % 3], reached(i / 3), reached(i / 3 + 1), a & b & ~c);
  }

  GAMETE_INLINE U64 at_wall() const { return at(0) | at(side() - 1); }
  GAMETE_INLINE U64 residue(size_t k) const { return residue_.at[k]; }

  // Calls visit(i, group, residue) for each i from 3 on.
  template <class Visit>
  GAMETE_INLINE void beyond_first_group(Visit visit) const {
    const auto three = [&](size_t group, size_t count) GAMETE_INLINE_LAMBDA {
      repeat<3>(3, [&](size_t k) GAMETE_INLINE_LAMBDA {
        if (k < count) visit(3 * group + k, group, k);
      });
    };
    repeat<(kSide ? kSide / 3 - 1 : 0)>(size() / 3 - 1,
                                        [&](size_t i) GAMETE_INLINE_LAMBDA { three(i + 1, 3); });
    three(size() / 3, size() % 3);
  }

  // For place 3 * group + residue, from 3 on: set where the robot is one before it, or beyond.
  // Adding up the differences under these masks gives the three values around the robot.
  GAMETE_INLINE U64 nears(size_t group, size_t residue) const {
    if (residue == 1) return reached(group);
    if (residue == 0)
      return GAMETE_LOGIC(residue_.at[2], reached(group - 1), reached(group), (a & b) | c);
    return GAMETE_LOGIC(residue_.at[0], reached(group), reached(group + 1), (~a & b) | c);
  }

  GAMETE_INLINE void write_nears(U64* masks) const {
    beyond_first_group([&](size_t i, size_t group, size_t k)
                           GAMETE_INLINE_LAMBDA { masks[i] = nears(group, k); });
  }

  // Marks the three places around the robot, as differences.
  GAMETE_INLINE void write_window(U64* masks) const {
    repeat<kSide>(size(), [&](size_t i) GAMETE_INLINE_LAMBDA {
      masks[i] = (i < 6 ? ~U64{} : nears(i / 3 - 1, i % 3)) ^
                 (i + 3 < size() ? nears(i / 3 + 1, i % 3) : U64{});
    });
  }

  // From values placed by residue, the one `kOffset` past the robot's.
  template <size_t kOffset>
  GAMETE_INLINE U64 pick(const Triple& near) const {
    const auto [zero, one, two] = residue_.at;
    const U64 a = near.at[kOffset], b = near.at[(kOffset + 1) % 3], c = near.at[(kOffset + 2) % 3];
    // Only AVX-512 chooses in one instruction.
    return kLanes == 8 ? choose(zero, a, choose(one, b, c)) : (zero & a) | (one & b) | (two & c);
  }

  GAMETE_INLINE void move(U64 back, U64 forward) {
    const auto [zero, one, two] = residue_.at;
    const U64 borrow = back & zero, carry = forward & two;
    U64 previous = ~U64{};
    repeat<kGroups>(groups(), [&](size_t group) GAMETE_INLINE_LAMBDA {
      if (group == 0) return;
      const U64 stays = GAMETE_LOGIC(reached(group), borrow, reached(group + 1), (a & ~b) | c);
      const U64 arrives = std::exchange(previous, reached_[group]);
      reached_[group] = GAMETE_LOGIC(stays, arrives, carry, a | (b & c));
    });
    residue_.at[0] = choose(back, one, choose(forward, two, zero));
    residue_.at[1] = choose(back, two, choose(forward, zero, one));
    residue_.at[2] = GAMETE_LOGIC(residue_.at[0], residue_.at[1], residue_.at[1], ~(a | b));
  }

 private:
  static constexpr size_t kGroups = divide_up(kSide, 3);

  GAMETE_INLINE size_t groups() const { return divide_up(side(), 3); }

  // The lanes in this group or a later one.
  GAMETE_INLINE U64 reached(size_t group) const {
    return group == 0 ? ~U64{} : group < groups() ? reached_[group] : U64{};
  }

  U64 reached_[kSide ? kGroups : divide_up(kMaxSide, 3)];
  Triple residue_ = {};
  size_t side_;
};

}  // namespace gamete::robby
