// A Policy's or a PolicyPack's walk through a block of worlds, bit-sliced: a vector per cell, a bit
// per world.
#pragma once

#include "kernels/robby_coordinate.hpp"
#include "kernels/robby_policy.hpp"
#include "kernels/robby_tally.hpp"
#include "kernels/robby_worlds.hpp"

namespace gamete::robby {

template <size_t kSide, class Actor>
class Walk {
 public:
  // Storing the grid is the dearest part of a step, so it waits for this many takings. That pays
  // only where clearing each is a single instruction.
  static constexpr size_t kTakings = kLanes == 8 ? 2 : 1;

  // A cell, in the lanes where a can was taken from it, as differences along each axis.
  struct Taking {
    U64 row[kSide ? kSide : kMaxSide], column[kSide ? kSide : kMaxSide];
  };

  // Arrays that live in memory, apart from the state that should stay in registers.
  struct Notes {
    Policy::Functions functions;
    Taking takings[kTakings];
    U64* cans;
  };

  GAMETE_INLINE Walk(const Rules& rules, const Worlds& worlds, const Actor& policy, Notes& notes)
      : row_(rules.rows, worlds.start_row),
        column_(rules.columns, worlds.start_column),
        notes_(notes),
        moves_(worlds.moves),
        policy_(policy),
        steps_(rules.steps) {
    std::copy_n(worlds.cans, row_.size() * column_.size(), notes.cans);
    for (size_t i = 0; i < kTakings; ++i) remember(U64{}, i);
  }

  GAMETE_INLINE void run(U64 lanes, Tally (&tallies)[kEvents]) {
    constexpr size_t kLevel = 4, kRound = 1 << kLevel;
    for (size_t done = 0; done < steps_; done += kRound) {
      U64 taken[kRound / 2], missed[kRound], bumped[kRound], restless{};
      const size_t length = std::min(kRound, steps_ - done);
      for (size_t i = 0; i < length; i += 2) {
        const Events first = step<false>(done + i, U64{});
        missed[i] = first.missed, bumped[i] = first.bumped;
        const Events second = i + 1 < length ? step<true>(done + i + 1, first.taken) : Events{};
        missed[i + 1] = second.missed, bumped[i + 1] = second.bumped;
        taken[i / 2] = first.taken | second.taken;
        restless = second.restless;
      }
      for (size_t i = round_up(length, 2); i < kRound; ++i) {
        taken[i / 2] = missed[i] = bumped[i] = U64{};
      }
      tallies[0].add_all<kLevel - 1>(taken);
      tallies[1].add_all<kLevel>(missed);
      tallies[2].add_all<kLevel>(bumped);
      if (!any(restless & lanes)) {
        // Every robot is stuck, so each remaining step repeats the last.
        tallies[1].add_times(missed[kRound - 1], steps_ - done - length);
        tallies[2].add_times(bumped[kRound - 1], steps_ - done - length);
        return;
      }
    }
  }

 private:
  struct Events {
    U64 taken, missed, bumped, restless;
  };

  // Finds the 3 x 3 cells around the robot, placed by their residues, column first.
  template <bool kClear>
  GAMETE_INLINE void look(Triple (&near)[3]) {
    U64* const __restrict cans = opaque(notes_.cans);
    const Notes& notes = *opaque(&notes_);
    U64 nears[kSide ? kSide : kMaxSide], taken_row[kSide ? kSide : kMaxSide];
    row_.beyond_first_group([&](size_t row, size_t group, size_t k)
                                GAMETE_INLINE_LAMBDA { nears[row] = row_.nears(group, k); });
    if constexpr (kClear) {
      repeat<kSide>(row_.size(), [&](size_t row) GAMETE_INLINE_LAMBDA {
        taken_row[row] = notes.takings[0].row[row];
      });
    }
    const auto read_column = [&](size_t column) GAMETE_INLINE_LAMBDA {
      const Taking& last = *opaque(&notes.takings[kTakings - 1]);
      const U64 taken_column = notes.takings[0].column[column], last_column = last.column[column];
      const auto read = [&](size_t row) GAMETE_INLINE_LAMBDA {
        U64& cell = cans[column * row_.size() + row];
        if constexpr (!kClear) return cell;
        const U64 left = plus_product(cell, taken_row[row], taken_column);
        return cell = pinned(kTakings > 1 ? plus_product(left, last_column, last.row[row]) : left);
      };
      Triple found{read(0), read(1), read(2)};
      row_.beyond_first_group([&](size_t row, size_t, size_t k) GAMETE_INLINE_LAMBDA {
        found.at[k] = pinned(plus_product(found.at[k], nears[row], read(row)));
      });
      return found;
    };
    repeat<3>(3, [&](size_t column) GAMETE_INLINE_LAMBDA { near[column] = read_column(column); });
    column_.beyond_first_group([&](size_t column, size_t group, size_t k) GAMETE_INLINE_LAMBDA {
      const Triple found = read_column(column);
      const U64 nearer = column_.nears(group, k);
      repeat<3>(3, [&](size_t i) GAMETE_INLINE_LAMBDA {
        near[k].at[i] = pinned(plus_product(near[k].at[i], nearer, found.at[i]));
      });
    });
  }

  GAMETE_INLINE void overlook(const Taking& taking, Triple (&near)[3]) const {
    const Triple rows = row_.narrow(taking.row), columns = column_.narrow(taking.column);
    repeat<9>(9, [&](size_t i) GAMETE_INLINE_LAMBDA {
      near[i / 3].at[i % 3] =
          plus_product(near[i / 3].at[i % 3], rows.at[i % 3], columns.at[i / 3]);
    });
  }

  // Two steps in a row take at most one can, from the cell where the second begins.
  template <bool kSecond>
  GAMETE_INLINE Events step(size_t number, U64 just_taken) {
    if constexpr (std::is_same_v<Actor, Policy>) {
      notes_.functions.fill(row_.at(0) | row_.at(row_.side() - 1),
                            column_.at(0) | column_.at(column_.side() - 1));
    }
    Triple near[3], own_row, own_column;
    const size_t waiting = number / 2 % kTakings;
    !kSecond && !waiting ? look<true>(near) : look<false>(near);
    if (waiting) overlook(opaque(&notes_)->takings[0], near);
    repeat<3>(3, [&](size_t k) GAMETE_INLINE_LAMBDA {
      own_row.at[k] = row_.template pick<0>(near[k]);
      own_column.at[k] = column_.template pick<0>({near[0].at[k], near[1].at[k], near[2].at[k]});
    });
    const U64 top = row_.at(0), bottom = row_.at(row_.side() - 1);
    const U64 leftmost = column_.at(0), rightmost = column_.at(column_.side() - 1);
    const U64 here = column_.template pick<0>(own_row) & ~just_taken;
    const Action action = opaque(&policy_)->act(
        {top, bottom, row_.template pick<2>(own_column), row_.template pick<1>(own_column)},
        {leftmost, rightmost, column_.template pick<2>(own_row), column_.template pick<1>(own_row)},
        here, notes_.functions);

    const U64 tries = action.walks | action.high, picks = action.low & ~tries;
    const U64 taken = picks & here;
    if constexpr (kSecond) remember(taken | just_taken, waiting);

    const U64 forward = choose(action.walks, action.low, moves_[2 * number]);
    const U64 sideways = choose(action.walks, action.high, moves_[2 * number + 1]);
    const U64 blocked =
        choose(sideways, choose(forward, rightmost, leftmost), choose(forward, bottom, top));
    const U64 goes = tries & ~blocked;
    row_.move(GAMETE_LOGIC(goes, sideways, forward, a & ~b & ~c),
              GAMETE_LOGIC(goes, sideways, forward, a & ~b & c));
    column_.move(GAMETE_LOGIC(goes, sideways, forward, a & b & ~c),
                 GAMETE_LOGIC(goes, sideways, forward, a & b & c));
    return {taken, picks & ~here, tries & blocked, goes | taken | (tries & ~action.walks)};
  }

  GAMETE_INLINE void remember(U64 taken, size_t place) {
    Taking& taking = *opaque(&notes_.takings[place]);
    repeat<kSide>(row_.size(), [&](size_t i) GAMETE_INLINE_LAMBDA {
      taking.row[i] = row_.difference_at(i) & taken;
    });
    repeat<kSide>(column_.size(), [&](size_t i) GAMETE_INLINE_LAMBDA {
      taking.column[i] = column_.difference_at(i);
    });
  }

  Coordinate<kSide> row_, column_;
  Notes& notes_;
  const U64* moves_;
  const Actor& policy_;
  size_t steps_;
};

}  // namespace gamete::robby
