// Tournament selection, with replacement; the first drawn wins a tie.
#pragma once

#include "support/random.hpp"

namespace gamete {

class Tournament {
 public:
  struct Winners {
    U64 left, right;
  };

  // 32 random bits serve as many entrants as 16 bits could name, which keeps the bias below 2^-16.
  Tournament(size_t size, size_t population)
      : size_(size),
        population_(population),
        per_word_(std::max<size_t>(1, 16 / size_t(std::bit_width((population - 1) | 1)))) {}

  // Two parents for each key, one from each half of its draws.
  GAMETE_INLINE Winners hold(U64 keys, const Table<F64>& costs) const {
    U64 word = draw(keys, Purpose::select);
    Side left(word, *this, costs), right(word >> 32, *this, costs);
    for (size_t entrant = 1, served = 1, position = 0; entrant < size_; ++entrant, ++served) {
      if (served == per_word_) {
        word = draw(keys, Purpose::select, ++position);
        left.bits = word, right.bits = word >> 32, served = 0;
      }
      left.challenge(*this, costs);
      right.challenge(*this, costs);
    }
    return {left.leader, right.leader};
  }

 private:
  struct Side {
    U64 bits, leader;
    F64 cost;

    GAMETE_INLINE Side(U64 word, const Tournament& rules, const Table<F64>& costs)
        : bits(word), leader(enter(rules)), cost(costs[leader]) {}

    // The product's high half is the entrant; its low half is left for the next.
    GAMETE_INLINE U64 enter(const Tournament& rules) {
      bits = multiply_halves(bits, splat(rules.population_));
      return bits >> 32;
    }

    GAMETE_INLINE void challenge(const Tournament& rules, const Table<F64>& costs) {
      const U64 entrant = enter(rules);
      const F64 rival = costs[entrant];
      leader = rival < cost ? entrant : leader;
      cost = min(rival, cost);
    }
  };

  size_t size_, population_, per_word_;
};

}  // namespace gamete
