#include "kernels/hamming.hpp"

#include "support/math.hpp"

namespace gamete {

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
  // Rows share the sums across lanes, which would cost more than their counts.
  for (size_t first = 0; first < count; first += 2 * kLanes) {
    const size_t taken = std::min(2 * kLanes, count - first);
    U32 counts[2 * kLanes];
    for (size_t i = 0; i < 2 * kLanes; ++i) {
      const u64* const genome = genomes + size_t(rows[first + std::min(i, taken - 1)]) * words;
      U64 differing{};
      by_vectors(words, [&](size_t word, size_t lanes) GAMETE_INLINE_LAMBDA {
        differing += popcount(load_first(genome + word, lanes) ^ load_first(target + word, lanes));
      });
      counts[i] = (U32)differing;
    }
    const U32 distances = fold_each(counts, [](U32 a, U32 b) { return a + b; });
    for (size_t i = 0; i < taken; ++i) scores[first + i] = -double(int(bits - distances[i]));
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
