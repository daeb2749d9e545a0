// Tournament selection, with replacement; the first drawn wins a tie.
#pragma once

#include "support/random.hpp"

namespace gamete {

class Tournament {
 public:
  static constexpr size_t kMostPairs = 128;

  // 32 random bits serve as many entrants as 16 bits could name, which keeps the bias below 2^-16.
  Tournament(size_t size, size_t population)
      : size_(size),
        population_(population),
        per_word_(std::max<size_t>(1, 16 / size_t(std::bit_width((population - 1) | 1)))) {}

  // Two parents for each of `count` pairs, one from each half of the pair's draws. All tournaments
  // take an entrant at a time, so that the look-ups of one need not wait for another's.
  GAMETE_INLINE void hold(u64 key, size_t first, size_t count, const double* costs) {
    const Table<F64> table(costs, population_);
    const U64 population = splat(population_);
    const size_t vectors = divide_up(count, kLanes);
    // The product's high half is the entrant; its low half is left for the next.
    const auto enter = [&](size_t v, U64 bits) GAMETE_INLINE_LAMBDA {
      rivals_[v] = (bits_[v] = multiply_halves(bits, population)) >> 32;
    };
    for (size_t entrant = 0, served = per_word_, position = 0; entrant < size_;
         ++entrant, ++served) {
      if (served == per_word_) {
        const u64 start = counter(row_key(key, first), Purpose::select, position++);
        by_draws(vectors * kLanes, start, kRowStep,
                 [&](size_t pair, size_t, U64 drawn) GAMETE_INLINE_LAMBDA {
                   enter(2 * pair / kLanes, drawn), enter(2 * pair / kLanes + 1, drawn >> 32);
                 });
        served = 0;
      } else {
        for (size_t v = 0; v < 2 * vectors; ++v) enter(v, bits_[v]);
      }
      for (size_t v = 0; v < 2 * vectors; ++v) {
        const U64 rivals = rivals_[v];
        const F64 cost = table[rivals_[v]];
        leaders_[v] = entrant ? (cost < lowest_[v] ? rivals : leaders_[v]) : rivals;
        lowest_[v] = entrant ? min(cost, lowest_[v]) : cost;
      }
    }
  }

  // For the vector of pairs from number `pair` of those just held.
  GAMETE_INLINE U64 winners(size_t pair, size_t side) const {
    return leaders_[2 * pair / kLanes + side];
  }

 private:
  static constexpr size_t kVectors = 2 * kMostPairs / kLanes;

  size_t size_, population_, per_word_;
  U64 bits_[kVectors], rivals_[kVectors], leaders_[kVectors];
  F64 lowest_[kVectors];
};

}  // namespace gamete
