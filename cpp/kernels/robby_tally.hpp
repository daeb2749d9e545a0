// A counter in every bit lane, stored as one vector per binary digit.
#pragma once

#include "kernels/robby.hpp"
#include "support/simd.hpp"

namespace gamete::robby {

class Tally {
 public:
  explicit Tally(size_t most) : used_(size_t(std::bit_width(most))) {}

  // Adds 2^kLevel vectors of single events, through a tree of carry-save adders.
  template <size_t kLevel>
  GAMETE_INLINE void add_all(const U64* events) {
    carry(reduce<kLevel>(events), kLevel);
  }

  void add_times(U64 event, size_t times) {
    for (; times; times &= times - 1) carry(event, size_t(std::countr_zero(times)));
  }

  i64 total(U64 lanes) const {
    U64 totals{};
    for (size_t digit = 0; digit < used_; ++digit) {
      totals += popcount(digits_[digit] & lanes) << digit;
    }
    return i64(sum(totals));
  }

  i64 of_lane(size_t lane) const {
    u64 count = 0;
    for (size_t digit = 0; digit < used_; ++digit) {
      count |= (digits_[digit][lane / 64] >> lane % 64 & 1) << digit;
    }
    return i64(count);
  }

 private:
  template <size_t kLevel>
  GAMETE_INLINE U64 reduce(const U64* events) {
    if constexpr (kLevel == 0) {
      return *events;
    } else {
      const U64 a = reduce<kLevel - 1>(events);
      const U64 b = reduce<kLevel - 1>(events + (1 << (kLevel - 1)));
      const U64 digit = digits_[kLevel - 1], odd = a ^ b;
      digits_[kLevel - 1] = digit ^ odd;
      return choose(odd, digit, a);
    }
  }

  GAMETE_INLINE void carry(U64 bits, size_t digit) {
    for (; digit < used_; ++digit) {
      const U64 before = digits_[digit];
      digits_[digit] = before ^ bits;
      bits &= before;
    }
  }

  U64 digits_[std::bit_width(kMaxSteps)] = {};
  size_t used_;
};

}  // namespace gamete::robby
