#include "kernels/hamming.hpp"

#include "support/math.hpp"

namespace gamete {
namespace {

// Lane i is the sum of vector i. The vectors share their shuffles.
template <size_t kCount = kLanes>
GAMETE_INLINE U64 sum_each(const U64* vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    constexpr size_t kHalf = kCount / 2;
    const U64 a = sum_each<kHalf>(vectors), b = sum_each<kHalf>(vectors + kHalf);
    return [&]<size_t... kLane>(std::index_sequence<kLane...>) GAMETE_INLINE_LAMBDA {
      return __builtin_shufflevector(a, b, (kLane + (kLane & kHalf) / kHalf * kLanes)...) +
             __builtin_shufflevector(a, b, ((kLane ^ kHalf) + (kLane & kHalf) / kHalf * kLanes)...);
    }(std::make_index_sequence<kLanes>());
  }
}

}  // namespace

void score_matches(const u64* genomes, const i64* rows, size_t count, size_t bits,
                   const u64* target, double* scores) {
  const size_t words = divide_up(bits, 64);
  if (words == 1) {
    for (size_t i = 0; i < count; i += kLanes) {
      const U64 distances = popcount(gather(genomes, load_first(rows + i, count - i)) ^ *target);
      store_first(scores + i, -to_real(bits - distances), count - i);
    }
    return;
  }
  // Rows share the loop, and the sums across lanes, which would cost more than their counts.
  constexpr size_t kRows = 2 * kLanes;
  for (size_t first = 0; first < count; first += kRows) {
    const size_t taken = std::min(kRows, count - first);
    const u64* starts[kRows];
    U64 counts[kRows];
#pragma GCC unroll 16
    for (size_t i = 0; i < kRows; ++i) {
      starts[i] = genomes + size_t(rows[first + std::min(i, taken - 1)]) * words;
      counts[i] = pinned(U64{});
    }
    by_vectors(words, [&](size_t word, size_t lanes) GAMETE_INLINE_LAMBDA {
      const U64 wanted = load_first(target + word, lanes);
#pragma GCC unroll 16
      for (size_t i = 0; i < kRows; ++i)
        counts[i] += popcount(load_first(starts[i] + word, lanes) ^ wanted);
    });
    // A lane for each row of the first half, and above it the row of the second.
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes; ++i) counts[i] |= counts[kLanes + i] << 32;
    const U64 both = sum_each(counts);
    store_first(scores + first, -to_real(bits - (both & low_bits(32))), taken);
    if (taken > kLanes)
      store_first(scores + first + kLanes, -to_real(bits - (both >> 32)), taken - kLanes);
  }
}

size_t hamming_distance(const u8* row, const u8* target, size_t length) {
  constexpr size_t kMostVectors = 255;  // That a byte can count.
  const auto truths = [](const u8* bytes) GAMETE_INLINE_LAMBDA {
    const U8 values = load<U8>(bytes), ones = U8{} + 1;
    return values < ones ? values : ones;
  };
  size_t distance = 0, done = 0;
  while (length - done >= sizeof(U8)) {
    U8 counts{};
    for (size_t left = std::min(kMostVectors, (length - done) / sizeof(U8)); left--;
         done += sizeof(U8)) {
      counts += truths(row + done) ^ truths(target + done);
    }
    const U64 pairs = (U64)(((U16)counts & 255) + ((U16)counts >> 8));
    distance += sum(pairs) * 0x0001000100010001 >> 48;
  }
  const size_t rest = length - done;
  return distance + size_t(std::popcount(bytes_to_bits(row + done, rest) ^
                                         bytes_to_bits(target + done, rest)));
}

}  // namespace gamete
