// What order crossover needs of two permutations: the items of each that the other's segment lacks.
#pragma once

#include "support/simd_narrow.hpp"

namespace gamete {

#if defined(__AVX2__) && !defined(__AVX512F__)
// A set of items below 32 * kWords, as bits in registers. kWords is 4 or 8.
template <size_t kWords>
class ItemSet {
 public:
  // `wanted` is 1 or 0 in each lane.
  GAMETE_INLINE void add(U32 items, U32 wanted) {
    // A shift by 32 or more gives 0.
#pragma GCC unroll 8
    for (u32 k = 0; k < kWords; ++k)
      words_[k] |= (U32)_mm256_sllv_epi32((__m256i)wanted, (__m256i)(items ^ 32 * k));
  }

  // Ends the adding.
  GAMETE_INLINE void close() {
    const U32 low = unite(words_), high = unite(words_ + kWords - 4);
    absent_ = ~(__builtin_shufflevector(low, high, 0, 1, 2, 3, 12, 13, 14, 15) |
                __builtin_shufflevector(low, high, 4, 5, 6, 7, 8, 9, 10, 11));
  }

  // Appends the items in `lanes` that the set lacks, and returns the new end. Writes a whole
  // vector.
  GAMETE_INLINE u32* append_absent(U32 items, unsigned lanes, u32* to) const {
    const auto word = (__m256i)(items >> 5);
    const U32 words = kWords > 4 ? (U32)_mm256_permutevar8x32_epi32((__m256i)absent_, word)
                                 : (U32)_mm256_permutevar_ps((__m256)absent_, word);
    const unsigned keep = narrow_bits_of((I32)(words << (~items & 31))) & lanes;
    store(to, compress<8>((__m256i)items, keep));
    return to + std::popcount(keep);
  }

 private:
  // In each half, lane k is the union of that half of vector k.
  static GAMETE_INLINE U32 unite(const U32* four) {
    const auto two = [](U32 a, U32 b) GAMETE_INLINE_LAMBDA {
      return __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13) |
             __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
    };
    return two(two(four[0], four[2]), two(four[1], four[3]));
  }

  U32 words_[kWords] = {}, absent_{};
};

template <size_t kWords>
GAMETE_INLINE void list_others_in(const u32* left, const u32* right, size_t length, size_t begin,
                                  size_t end, u32* for_left, u32* for_right) {
  ItemSet<kWords> lefts, rights;
  const size_t last = length - 8;
  for (size_t i = begin; i < end; i += 8) {
    const size_t at = std::min(i, last);
    const U32 places = U32{0, 1, 2, 3, 4, 5, 6, 7} + u32(at - begin);
    const U32 wanted = (U32)(places < u32(end - begin)) >> 31;
    lefts.add(load<U32>(left + at), wanted), rights.add(load<U32>(right + at), wanted);
  }
  lefts.close(), rights.close();
  // The count is fixed, since a loop that ends at random is mispredicted. So a few items may come
  // again, after all the others.
  for (size_t i = end, count = divide_up(length, 8) + 1; count--; i = i < last ? i + 8 : 0) {
    const size_t at = std::min(i, last);
    const unsigned lanes = 255u << (i - at);
    for_left = lefts.append_absent(load<U32>(right + at), lanes, for_left);
    for_right = rights.append_absent(load<U32>(left + at), lanes, for_right);
  }
}
#endif

// Lists for each permutation the items outside its places begin .. end - 1, in the other's order
// from place `end` and wrapping round. Each list needs room for `length` + 16. False, with nothing
// done, where the items do not fit in registers.
GAMETE_INLINE bool list_others([[maybe_unused]] const u32* left, [[maybe_unused]] const u32* right,
                               [[maybe_unused]] size_t length, [[maybe_unused]] size_t begin,
                               [[maybe_unused]] size_t end, [[maybe_unused]] u32* const* lists) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  if (length >= 8 && length <= 256) {
    length <= 128 ? list_others_in<4>(left, right, length, begin, end, lists[0], lists[1])
                  : list_others_in<8>(left, right, length, begin, end, lists[0], lists[1]);
    return true;
  }
#endif
  return false;
}

}  // namespace gamete
