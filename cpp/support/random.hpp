// Counter-based randomness: a draw is SplitMix64's finaliser (Steele, Lea and Flood, 2014) of
// key + row * kRowStep + purpose * kPurposeStep + position * kStep. Nothing keeps state.
#pragma once

#include "support/math.hpp"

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

template <class Word>
GAMETE_INLINE Word mix(Word x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

GAMETE_INLINE u64 subkey(u64 key, u64 index) { return mix(key + (index + 1) * kStep); }
GAMETE_INLINE u64 row_key(u64 key, size_t row) { return key + row * kRowStep; }

// The keys of consecutive rows, one to a lane.
GAMETE_INLINE U64 row_keys(u64 key, size_t first) {
  return row_key(key, first) + lane_numbers() * kRowStep;
}

template <class Key, class Position = u64>
GAMETE_INLINE auto draw(Key key, Purpose purpose, Position position = 0) {
  return mix(key + (u64(purpose) * kPurposeStep + position * kStep));
}

// The draws at consecutive positions, one to a lane.
GAMETE_INLINE U64 draws(u64 key, Purpose purpose, size_t first) {
  return draw(key + first * kStep, purpose, lane_numbers());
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
