// Robby the can-collecting robot (Mitchell, "Complexity: A Guided Tour", chapter 9).
#pragma once

#include "support/parallel.hpp"

namespace gamete::robby {

inline constexpr size_t kSituations = 243;
inline constexpr size_t kActions = 7;
inline constexpr size_t kEvents = 3;  // Cans picked up, pick-ups in empty cells, walls hit.
inline constexpr size_t kMaxSide = 128;
inline constexpr size_t kMaxSteps = 100'000;

struct Rules {
  size_t rows, columns, steps;
  u64 can_threshold;  // The probability of a can, times 2^32.
  i64 start;          // A cell's number, row by row; negative for a random cell.
};

// Sessions are numbered within a key's endless sequence of worlds; `first` is a multiple of 64.
struct Sessions {
  u64 key;
  size_t first, count;
};

// Counts each strategy's events: in all (strategies, kEvents) or, with `per_session`,
// (strategies, sessions, kEvents). Actions must be below kActions.
void play(const Rules& rules, const Sessions& sessions, const u8* strategies, size_t count,
          bool per_session, i64* events, ThreadGroup& group);

}  // namespace gamete::robby
