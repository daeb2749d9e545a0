// One vector's worth of sessions, a bit lane each, as they stand before the first step.
#pragma once

#include <span>

#include "kernels/robby_coordinate.hpp"
#include "support/random.hpp"

namespace gamete::robby {

inline constexpr size_t kSessionsPerBlock = 64 * kLanes;

class Worlds {
 public:
  Worlds(const Rules& rules, Frame& frame)
      : cans(frame.zeros<U64>(padded(rules.rows) * padded(rules.columns))),
        start_row(frame.take<U64>(rules.rows)),
        start_column(frame.take<U64>(rules.columns)),
        moves(frame.take<U64>(2 * rules.steps)),
        rules_(rules) {}

  // Each 64 sessions have a key of their own, so the worlds do not depend on the vector width.
  // They repeat every `width` lanes, a power of two.
  void generate(u64 key, size_t first_session, size_t width) {
    const U64 keys =
        row_key(key, first_session / 64) + (lane_numbers() & (width - 1) / 64) * kRowStep;
    for (size_t row = 0; row < rules_.rows; ++row) {
      for (size_t column = 0; column < rules_.columns; ++column) {
        cans[column * padded(rules_.rows) + row] = scatter(keys, row * rules_.columns + column);
      }
    }
    take_differences();
    for (size_t i = 0; i < 2 * rules_.steps; ++i) moves[i] = draw(keys, Purpose::moves, i);
    place(keys);
    if (width >= 64) return;
    for (const auto& words :
         {std::span(cans, padded(rules_.rows) * padded(rules_.columns)),
          std::span(start_row, rules_.rows), std::span(start_column, rules_.columns),
          std::span(moves, 2 * rules_.steps)}) {
      for (U64& word : words) word = (word & low_bits(width)) * (~u64{0} / low_bits(width));
    }
  }

  // As differences along both axes; column by column, the order in which they are read.
  U64* const cans;
  // Entry i is set where the robot's row, or column, is i.
  U64* const start_row;
  U64* const start_column;
  // The low and high bit of each step's random direction.
  U64* const moves;

 private:
  // From the probability's lowest set bit up, each fair bit halves the odds or their complement.
  U64 scatter(U64 keys, size_t cell) const {
    const u64 threshold = rules_.can_threshold;
    U64 present = splat(0 - (threshold >> 32));
    for (size_t bit = size_t(std::countr_zero(threshold)); bit < 32; ++bit) {
      const U64 fair = draw(keys, Purpose::cans, 32 * cell + bit);
      present = threshold >> bit & 1 ? present | fair : present & fair;
    }
    return present;
  }

  void take_differences() {
    const size_t rows = padded(rules_.rows), cells = rows * rules_.columns;
    for (size_t cell = cells; cell-- > 3 * rows;) cans[cell] ^= cans[cell - 3 * rows];
    for (U64* column = cans; column < cans + cells; column += rows) {
      for (size_t row = rows; row-- > 3;) column[row] ^= column[row - 3];
    }
  }

  void place(U64 keys) {
    std::fill_n(start_row, rules_.rows, U64{});
    std::fill_n(start_column, rules_.columns, U64{});
    if (rules_.start >= 0) {
      start_row[size_t(rules_.start) / rules_.columns] = ~U64{};
      start_column[size_t(rules_.start) % rules_.columns] = ~U64{};
    } else {
      for (size_t bit = 0; bit < 64; ++bit) {
        const U64 words = draw(keys, Purpose::start, bit);
        for (size_t lane = 0; lane < kLanes; ++lane) {
          start_row[below(words[lane], rules_.rows)][lane] |= u64{1} << bit;
          start_column[below(words[lane] >> 32, rules_.columns)][lane] |= u64{1} << bit;
        }
      }
    }
  }

  const Rules& rules_;
};

}  // namespace gamete::robby
