// Counter-based randomness: a draw is SplitMix64's finaliser (Steele, Lea and Flood, 2014) of
// key + row * kRowStep + purpose * kPurposeStep + position * kStep. Nothing keeps state.
#pragma once

#include "support/math.hpp"
#include "support/simd_rows.hpp"

namespace gamete {

enum class Purpose : u64 {
  sample,
  select,
  shuffle,
  recipe,
  whether_to_cross,
  cross,
  donors,
  sites,
  mutate,
  cans,
  start,
  moves,
};

inline constexpr u64 kStep = 0x9E3779B97F4A7C15;
inline constexpr u64 kRowStep = 0xD1B54A32D192ED03;
inline constexpr u64 kPurposeStep = 0x8CB92BA72F3D8DD7;

// Step by step through all the words, whose chains of multiplications then overlap.
template <class... Words>
GAMETE_INLINE void mix_each(Words&... x) {
  ((x ^= x >> 30), ...), ((x = multiply(x, 0xBF58476D1CE4E5B9)), ...);
  ((x ^= x >> 27), ...), ((x = multiply(x, 0x94D049BB133111EB)), ...);
  ((x ^= x >> 31), ...);
}

template <class Word>
GAMETE_INLINE Word mix(Word x) {
  mix_each(x);
  return x;
}

GAMETE_INLINE u64 subkey(u64 key, u64 index) { return mix(key + (index + 1) * kStep); }
GAMETE_INLINE u64 row_key(u64 key, size_t row) { return key + row * kRowStep; }

// The keys of consecutive rows, one to a lane.
GAMETE_INLINE U64 row_keys(u64 key, size_t first) {
  return row_key(key, first) + lane_numbers() * kRowStep;
}

// What `mix` turns into a draw.
template <class Key, class Position = u64>
GAMETE_INLINE auto counter(Key key, Purpose purpose, Position position = 0) {
  return key + (u64(purpose) * kPurposeStep + position * kStep);
}

template <class Key, class Position = u64>
GAMETE_INLINE auto draw(Key key, Purpose purpose, Position position = 0) {
  return mix(counter(key, purpose, position));
}

// The draws at consecutive positions, one to a lane.
GAMETE_INLINE U64 draws(u64 key, Purpose purpose, size_t first) {
  return draw(key + first * kStep, purpose, lane_numbers());
}

// Calls body(i, lanes, drawn) as `by_vectors` would, with the draws of counters(i). That is called
// once for each vector, in order. Four at a time keep the multipliers busy.
template <class Counters, class Body>
GAMETE_INLINE void by_draws(size_t count, Counters counters, Body body) {
  size_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    U64 a = counters(i), b = counters(i + kLanes), c = counters(i + 2 * kLanes),
        d = counters(i + 3 * kLanes);
    mix_each(a, b, c, d);
    a = pinned(a), b = pinned(b), c = pinned(c), d = pinned(d);
    body(i, kLanes, a), body(i + kLanes, kLanes, b);
    body(i + 2 * kLanes, kLanes, c), body(i + 3 * kLanes, kLanes, d);
  }
  by_vectors(count - i, [&](size_t rest, size_t lanes) GAMETE_INLINE_LAMBDA {
    body(i + rest, lanes, mix(counters(i + rest)));
  });
}

// The same for counters that are `step` apart, from `first`.
template <class Body>
GAMETE_INLINE void by_draws(size_t count, u64 first, u64 step, Body body) {
  U64 next = first + lane_numbers() * step;
  const auto counters = [&](size_t) GAMETE_INLINE_LAMBDA {
    return std::exchange(next, next + kLanes * step);
  };
  by_draws(count, counters, body);
}

// In (0, 1), from the top 52 bits.
GAMETE_INLINE F64 unit(U64 word) {
  return (F64)(word >> 12 | std::bit_cast<u64>(1.0)) - (1.0 - 0x1p-53);
}
GAMETE_INLINE double unit(u64 word) { return (double(word >> 12) + 0.5) * 0x1p-52; }

// In 0 .. limit - 1, from the low 32 bits.
template <class Word>
GAMETE_INLINE Word below(Word word, u64 limit) {
  return multiply_halves(word, Word{} + limit) >> 32;
}

// Two different values in 0 .. limit - 1, for a limit of at least 2.
struct Couple {
  size_t first, second;

  Couple(u64 word, size_t limit) : first(below(word, limit)), second(below(word >> 32, limit - 1)) {
    second += second >= first;
  }
  size_t low() const { return std::min(first, second); }
  size_t high() const { return std::max(first, second); }
};

}  // namespace gamete
