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
  // Storing the grid is the dearest part of a step, so it is done once in four. All that four steps
  // take lies in the 3 x 3 cells around the place where the third begins: their window.
  static constexpr size_t kPhases = 4;

  // A mask for each row and each column.
  struct Lines {
    U64 row[kSide ? kSide : kMaxSide], column[kSide ? kSide : kMaxSide];
  };

  // The robot's cell and its neighbours.
  struct Cross {
    U64 here, up, down, left, right;
  };

  // Arrays that live in memory, apart from the state that should stay in registers.
  struct Notes {
    Policy::Functions functions;
    Lines nears, window;
    // The cans taken from the window, placed by their residues, column first.
    Triple taken[3];
    // Those of them that the robot can see, and any that the step before took.
    Cross gone;
    U64 just_taken;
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
    mark_window();
    std::fill_n(notes.taken, 3, Triple{});
    notes.gone = Cross{};
  }

  GAMETE_INLINE void run(U64 lanes, Tally (&tallies)[kEvents]) {
    constexpr size_t kLevel = 4, kRound = 1 << kLevel;
    for (size_t done = 0; done < steps_; done += kRound) {
      U64 taken[kRound / 2], missed[kRound], bumped[kRound], restless{};
      const size_t length = std::min(kRound, steps_ - done);
      // One copy of the step: four would overflow the processor's cache of decoded instructions.
#pragma GCC unroll 1
      for (size_t i = 0; i < length; ++i) {
        const Events events = step(done + i);
        taken[i / 2] = events.taken, missed[i] = events.missed, bumped[i] = events.bumped;
        restless = events.restless;
      }
      std::fill(taken + divide_up(length, 2), std::end(taken), U64{});
      for (size_t i = length; i < kRound; ++i) missed[i] = bumped[i] = U64{};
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
    U64 taken, missed, bumped, restless;  // `taken` is for the pair of steps so far.
  };

  GAMETE_INLINE void mark_window() {
    Lines& window = opaque(&notes_)->window;
    row_.write_window(window.row), column_.write_window(window.column);
  }

  GAMETE_INLINE void fill_leaves() {
    if constexpr (std::is_same_v<Actor, Policy>)
      notes_.functions.fill(row_.at_wall(), column_.at_wall());
  }

  // Finds those of the 3 x 3 cells around the robot whose rows have the residues kFirst to kLast.
  // They are placed by their residues, column first. With kClear, the window's taken cans go.
  template <bool kClear, size_t kFirst, size_t kLast>
  GAMETE_INLINE void scan_rows(Triple (&near)[3]) {
    const auto each_residue = [](auto visit) GAMETE_INLINE_LAMBDA {
      repeat<kLast - kFirst + 1>(0, [&](size_t i) GAMETE_INLINE_LAMBDA { visit(kFirst + i); });
    };
    U64* const __restrict cans = opaque(notes_.cans);
    const Notes& __restrict notes = *opaque(&notes_);
    // On the usual grid, the masks that every column needs wait in registers.
    U64 own_nears[kSide ? kSide : 1], own_window[kSide ? kSide : 1];
    repeat<kSide>(0, [&](size_t row) GAMETE_INLINE_LAMBDA {
      if (row % 3 < kFirst || row % 3 > kLast) return;
      if (row >= 3) own_nears[row] = pinned(row_.nears(row / 3, row % 3));
      if (kClear) own_window[row] = pinned(notes.window.row[row]);
    });
    const U64* const nears = kSide ? own_nears : notes.nears.row;
    const U64* const window = kSide ? own_window : notes.window.row;
    const auto read_column = [&](size_t column, size_t residue) GAMETE_INLINE_LAMBDA {
      Triple found{}, taken{};
      const auto read = [&](size_t row, size_t k) GAMETE_INLINE_LAMBDA {
        U64& cell = cans[column * row_.size() + row];
        if constexpr (!kClear) return cell;
        return cell = pinned(plus_product(cell, window[row], taken.at[k]));
      };
      each_residue([&](size_t k) GAMETE_INLINE_LAMBDA {
        taken.at[k] = notes.window.column[column] & notes.taken[residue].at[k];
        found.at[k] = read(k, k);
      });
      row_.beyond_first_group([&](size_t row, size_t, size_t k) GAMETE_INLINE_LAMBDA {
        if (kFirst <= k && k <= kLast)
          found.at[k] = pinned(plus_product(found.at[k], nears[row], read(row, k)));
      });
      return found;
    };
    repeat<3>(3, [&](size_t column) GAMETE_INLINE_LAMBDA {
      const Triple found = read_column(column, column);
      each_residue([&](size_t k) GAMETE_INLINE_LAMBDA { near[column].at[k] = found.at[k]; });
    });
    column_.beyond_first_group([&](size_t column, size_t, size_t residue) GAMETE_INLINE_LAMBDA {
      const Triple found = read_column(column, residue);
      each_residue([&](size_t k) GAMETE_INLINE_LAMBDA {
        U64& cell = near[residue].at[k];
        cell = pinned(plus_product(cell, notes.nears.column[column], found.at[k]));
      });
    });
  }

  template <bool kClear>
  GAMETE_INLINE void scan(Triple (&near)[3]) {
    if constexpr (kSide && kLanes < 8) {
      // Sixteen registers hold the masks of only a third of the rows. The leaves' stores cost
      // least in the midst of these loads.
      scan_rows<kClear, 0, 0>(near), fill_leaves();
      scan_rows<kClear, 1, 1>(near), scan_rows<kClear, 2, 2>(near);
    } else {
      fill_leaves(), scan_rows<kClear, 0, 2>(near);
    }
  }

  GAMETE_INLINE Cross look(bool clear) {
    Triple near[3], own_row, own_column;
    clear ? scan<true>(near) : scan<false>(near);
    repeat<3>(3, [&](size_t k) GAMETE_INLINE_LAMBDA {
      own_row.at[k] = row_.template pick<0>(near[k]);
      own_column.at[k] = column_.template pick<0>({near[0].at[k], near[1].at[k], near[2].at[k]});
    });
    return {column_.template pick<0>(own_row), row_.template pick<2>(own_column),
            row_.template pick<1>(own_column), column_.template pick<2>(own_row),
            column_.template pick<1>(own_row)};
  }

  GAMETE_INLINE Events step(size_t number) {
    const size_t phase = number % kPhases;
    Lines& nears = opaque(&notes_)->nears;
    if (!kSide) row_.write_nears(nears.row);
    column_.write_nears(nears.column);
    const Cross seen = look(phase == 0), &gone = opaque(&notes_)->gone;
    const U64 top = row_.at(0), bottom = row_.at(row_.side() - 1);
    const U64 leftmost = column_.at(0), rightmost = column_.at(column_.side() - 1);
    const U64 here = seen.here & ~gone.here;
    const Action action = opaque(&policy_)->act(
        {top, bottom, seen.up & ~gone.up, seen.down & ~gone.down},
        {leftmost, rightmost, seen.left & ~gone.left, seen.right & ~gone.right}, here,
        notes_.functions);

    const U64 tries = action.walks | action.high, picks = action.low & ~tries;
    const U64 taken = picks & here;
    Notes& notes = *opaque(&notes_);
    // Two steps in a row take at most one can, from the cell where the second begins.
    const U64 taken_in_pair = phase % 2 ? taken | notes.just_taken : taken;
    notes.just_taken = taken;
    if (phase == 1) remember<true>(taken_in_pair);
    if (phase == 2) mark_window();
    if (phase == 3) remember<false>(taken_in_pair);

    const U64 forward = choose(action.walks, action.low, moves_[2 * number]);
    const U64 sideways = choose(action.walks, action.high, moves_[2 * number + 1]);
    const U64 blocked =
        choose(sideways, choose(forward, rightmost, leftmost), choose(forward, bottom, top));
    const U64 goes = tries & ~blocked;
    const Cross to{~goes, GAMETE_LOGIC(goes, sideways, forward, a & ~b & ~c),
                   GAMETE_LOGIC(goes, sideways, forward, a & ~b & c),
                   GAMETE_LOGIC(goes, sideways, forward, a & b & ~c),
                   GAMETE_LOGIC(goes, sideways, forward, a & b & c)};
    row_.move(to.up, to.down), column_.move(to.left, to.right);
    const U64 none = pinned(U64{});  // A known zero would become a slow `memset`.
    if (phase == 3)
      notes.gone = Cross{none, none, none, none, none};
    else if (phase == 0)
      notes.gone.here = taken;
    else
      notes.gone = moved(notes.gone, to), notes.gone.here |= taken;
    return {taken_in_pair, picks & ~here, tries & blocked, goes | taken | (tries & ~action.walks)};
  }

  // What a robot knows after going `to` a cell. Those that leave its sight cannot return in time.
  static GAMETE_INLINE Cross moved(const Cross& known, const Cross& to) {
    return {(known.here & to.here) | (known.up & to.up) | (known.down & to.down) |
                (known.left & to.left) | (known.right & to.right),
            (known.up & to.here) | (known.here & to.down),
            (known.down & to.here) | (known.here & to.up),
            (known.left & to.here) | (known.here & to.right),
            (known.right & to.here) | (known.here & to.left)};
  }

  template <bool kAfresh>
  GAMETE_INLINE void remember(U64 taken) {
    Triple* const cells = opaque(&notes_)->taken;
    repeat<9>(9, [&](size_t i) GAMETE_INLINE_LAMBDA {
      U64& cell = cells[i / 3].at[i % 3];
      const U64 column = column_.residue(i / 3) & taken, row = row_.residue(i % 3);
      cell = kAfresh ? column & row : plus_product(cell, column, row);
    });
  }

  Coordinate<kSide> row_, column_;
  Notes& notes_;
  const U64* moves_;
  const Actor& policy_;
  size_t steps_;
};

}  // namespace gamete::robby
